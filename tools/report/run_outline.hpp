#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "runtime/os/files.hpp"
#include "tools/report/labels.hpp"
#include "tools/report/page.hpp"
#include "tools/report/plot.hpp"

namespace perdure::engine {

// What the parts of a report need to know of a run, from its config. Without one, it is nearly empty.
struct RunOutline {
  // `prefix` comes before the names of files in notes.
  RunOutline(Page& page, files::Path directory, std::string prefix = "");

  files::Path directory;
  std::string prefix;
  std::string config_text;
  std::optional<Config> config;
  UnitNames units;
  std::vector<PlotInterval> stages;  // in steps
};

std::string stage_label(std::size_t index, const std::string& name);

}  // namespace perdure::engine
