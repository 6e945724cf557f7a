#pragma once

// The [trajectory] table of a config.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "io/config/frame_fields.hpp"
#include "io/config/frame_schedule.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

struct TrajectorySettings {
  enum class Format { h5md, gsd };
  std::int64_t every = 0;  // 0 for no trajectory
  Format format = Format::h5md;
  FrameSchedule schedule;
  FrameFields fields;
  std::optional<Setting> group;  // checked once there is a system
  // The schedule's and the fields' keys that differ from their defaults, for the record of the physics.
  std::map<std::string, std::string> choices;
};

// From the [trajectory] table. No interval is longer than `steps_max`.
TrajectorySettings read_trajectory(const Setting& table, std::int64_t start_step, std::int64_t steps_max);

}  // namespace perdure::engine
