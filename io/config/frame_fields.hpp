#pragma once

namespace perdure::engine {

// Which per-particle arrays the frames of a trajectory have.
struct FrameFields {
  bool position = true, image = true, velocity = true;
  bool orientation = true;  // if the system has them
  bool force = false;

  bool operator==(const FrameFields&) const = default;
};

}  // namespace perdure::engine
