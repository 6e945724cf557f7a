#pragma once

// What a trajectory writer needs to know of the config.

#include <cstddef>
#include <optional>

#include "io/config/frame_fields.hpp"
#include "io/config/frame_schedule.hpp"
#include "physics/system/units.hpp"
#include "runtime/settings/setting.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

enum class TrajectoryFormat { none, h5md, gsd };

struct TrajectoryOptions {
  TrajectoryFormat format = TrajectoryFormat::none;
  FrameSchedule schedule =
      FrameSchedule::linear(0, 1);  // only sizes the files: the caller decides which steps are frames
  Units units = reduced_units;
  FrameFields fields;
  std::optional<Setting> group;
};

// The approximate size of one frame of this system. A group that does not fit the system is an input error.
std::size_t frame_bytes(const Snapshot& snapshot, const TrajectoryOptions& options);

}  // namespace perdure::engine
