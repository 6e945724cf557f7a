#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/storage/integrity.hpp"

namespace perdure::engine {

inline constexpr const char* thermo_file_name = "thermo.csv";

// How far a log had got. Empty cells at the end of a row are not hashed, so it survives added columns.
struct ThermoMark {
  std::uint64_t rows = 0, hash = 0, header_bytes = 0, header_hash = 0;

  static ThermoMark from(const Marks& marks);
  void store(Marks& marks) const;
};

// Damaged unless the log begins with the rows that were marked.
void check_thermo_log(const files::Path& path, const ThermoMark& mark);

// All the whole rows, marked or not.
std::uint64_t count_thermo_rows(const files::Path& path);

class ThermoLog {
 public:
  // Cuts the log back to the mark. Columns may have been added at the end, or empty ones dropped from it;
  // any other change of them is exit 2.
  ThermoLog(const files::Path& path, const std::vector<std::string>& columns, ThermoMark mark);

  // One write, at once, so that `tail -f` shows it. Allocates nothing.
  void add_row(std::int64_t step, std::span<const std::optional<double>> values);
  const ThermoMark& mark() const { return mark_; }
  void sync() { file_->sync(); }  // on any thread

 private:
  std::size_t columns_;
  ThermoMark mark_;
  std::optional<files::File> file_;
  std::uint64_t bytes_ = 0;
  std::string row_;
};

}  // namespace perdure::engine
