#pragma once

// Writes and reads averages.csv, which has the mean and error of each thermo column in each stage.

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/os/files.hpp"

namespace perdure::engine {

inline constexpr const char* averages_file_name = "averages.csv";

// One column of the thermo log over one stage: a row of averages.csv.
struct Average {
  int stage = 0;
  std::string name;      // the stage's, which may be empty
  std::string quantity;  // the column's
  double mean = 0;       // NaN if a sample was not finite
  // NaN if it cannot be estimated. Unless `converged` it is only a cautious guess, and must be shown as one.
  double standard_error = 0;
  std::int64_t samples = 0;
  bool converged = false;
};

std::string averages_csv(const std::vector<Average>& averages);

// By stage, then in the order of the log's columns. Empty if the run has no such file. A malformed file is
// an input error.
std::vector<Average> read_averages(const files::Path& run_directory);

}  // namespace perdure::engine
