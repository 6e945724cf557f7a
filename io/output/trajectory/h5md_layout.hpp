#pragma once

// The arrays of an H5MD trajectory, and the groups and attributes that describe them.

#include <string>
#include <vector>

#include "io/output/trajectory/frame_array.hpp"
#include "io/output/trajectory/options.hpp"
#include "physics/system/system_view.hpp"

namespace perdure::engine {

// MDAnalysis looks for this name when it is given no topology.
inline constexpr const char* h5md_particles_group = "particles/trajectory";

// The arrays of both refer to `system`. A frame begins with its step and its time.
FrameArrays h5md_frame(const SystemView& system, double time, const TrajectoryOptions& options);
FrameArrays h5md_constants(const SystemView& system, const TrajectoryOptions& options);

// The names, types and shapes of the arrays in trajectory.h5, without their values.
struct H5mdLayout {
  struct Element {
    std::string name;
    Scalar scalar;
    Shape shape;
  };

  struct Segment {
    Hdf5File::Source source;
    std::size_t elements;  // how many of the elements in `frame` it holds
  };

  H5mdLayout(const SystemView& system, const TrajectoryOptions& options);

  void write_parameters(Hdf5File& file) const;  // all that lies outside the particles' group
  // Describes, in H5MD's terms, the arrays of other files: `segments`, whose `dataset` is not looked at, hold
  // the frames, and `constants_file` what never changes.
  void write_particles(Hdf5File& file, const std::vector<Segment>& segments,
                       const std::string& constants_file) const;

  std::vector<Element> frame, constants;
  std::vector<std::string> type_names, boundary;
  std::string units_name;
};

}  // namespace perdure::engine
