#pragma once

// Plots a run's thermo log.

#include "tools/report/run_outline.hpp"
#include "tools/report/thinned_series.hpp"

namespace perdure::engine {

// These quantities are plotted first, in this order.
inline constexpr std::array<std::string_view, 5> leading_quantities{"temperature", "potential_energy",
                                                                    "pressure", "total_energy", "volume"};

std::size_t thermo_order(std::string_view column);  // its place among those, or their count
bool is_thermo_detail(const std::string& column);   // a part of the energy or of the pressure

// A run's thermo log, thinned.
class ThermoPlots {
 public:
  ThermoPlots(Page& page, const RunOutline& run, std::size_t buckets_max);

  const ThinnedSeries* find(std::string_view column) const;  // null if it has no values
  Plot empty_plot(const std::string& title, std::string_view quantity) const;
  double last_step() const { return last_step_; }
  Html section() const;

 private:
  struct Column {
    std::string name;
    std::size_t cell;
    ThinnedSeries whole;
    std::vector<ThinnedSeries> by_stage;  // for the leading quantities, and the last few stages
  };

  void take_header(Page& page, const std::vector<std::string>& names);
  Html single_plot(const std::string& name, const ThinnedSeries& values) const;
  Html joint_plot(const std::string& title, std::initializer_list<const char*> names) const;
  Html stages_alone() const;

  const RunOutline& run_;
  std::size_t buckets_max_, first_stage_alone_;
  std::vector<Column> columns_;
  std::int64_t rows_ = 0;
  double last_step_ = 0;
};

}  // namespace perdure::engine
