#pragma once

// The table of the outputs that a resume checks and truncates. A new such output gets a row in it.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "io/output/trajectory/options.hpp"
#include "io/output/trajectory/trajectory.hpp"
#include "io/storage/integrity.hpp"

namespace perdure::engine {

// A file that grows during a run, and whose length and hash each checkpoint stores in its Marks.
struct GrowingOutput {
  TrajectoryFormat format;         // none for an output that every run has
  std::vector<std::string> names;  // in the run directory; the first is the one that users open
  std::string mark_prefix, item;
  // Throws Damaged, or returns the number of items marked.
  std::uint64_t (*check)(const files::Path& directory, const Marks& marks, CheckDepth depth);

  bool is_written_with(TrajectoryFormat chosen) const {
    return format == TrajectoryFormat::none || format == chosen;
  }
};

const std::array<GrowingOutput, 3>& growing_outputs();

}  // namespace perdure::engine
