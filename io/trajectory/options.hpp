#pragma once

#include <cstddef>
#include <cstdint>

#include "physics/system/units.hpp"
#include "runtime/snapshot.hpp"

namespace perdure {

enum class TrajectoryFormat { none, h5md, gsd };

struct TrajectoryOptions {
  TrajectoryFormat format = TrajectoryFormat::none;
  std::int64_t every = 1;  // only sizes the files: the caller decides which steps are frames
  Units units = reduced_units;
};

// About what each frame of this system adds to the trajectory.
std::size_t frame_bytes(const Snapshot& snapshot, const TrajectoryOptions& options);

}  // namespace perdure
