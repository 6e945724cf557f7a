#pragma once

// Formats numbers, units, dates and names for a report.

#include <cstdint>
#include <string>
#include <string_view>

namespace perdure::engine {

// The units of a run's quantities, which it knows by their column names.
struct UnitNames {
  std::string system;  // "reduced", "real", "metal" or "md"; empty if unknown
  int dimensions = 3;

  std::string of(std::string_view quantity) const;  // empty if it has none, or an unknown one
  std::string after(std::string value, std::string_view quantity) const;  // "300 K"
  std::string label(std::string_view quantity) const;                     // "time (ps)"
};

std::string count_text(std::int64_t count);                                  // "12,000"
std::string counted(std::int64_t count, std::string_view noun);              // "1 fault", "2 faults"
std::string number_text(double value, int digits = 6);                       // "−1.5×10⁻⁷"
std::string mean_text(double mean, double error);                            // "1.234 ± 0.012"
std::string date_text(double seconds, const char* format = "%F %T");         // in UTC
std::string name_text(std::string_view name, std::size_t letters_max = 60);  // cut to suit a label

std::size_t letters_in(std::string_view utf8);

}  // namespace perdure::engine
