#pragma once

namespace perdure::engine {

// The arrays of the particles that each frame has.
struct FrameFields {
  bool position = true, image = true, velocity = true;
  bool orientation = true;  // if the system has them
  bool force = false;

  bool operator==(const FrameFields&) const = default;
};

}  // namespace perdure::engine
