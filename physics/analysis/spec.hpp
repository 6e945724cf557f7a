#pragma once

// What goes into an analysis and what comes out of it, which is all that io/ needs to know.

#include <string>
#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

struct AnalysisSpec {
  std::string name;  // unique, and fit for a file; defaults to the kind
  Setting settings;  // the whole [[analysis]] table, which its kind checks
};

// What an analysis has found so far.
struct AnalysisTable {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<double>> rows;  // NaN where there is no value
};

}  // namespace perdure::engine
