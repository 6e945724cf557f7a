#include "io/input/file_boundaries.hpp"

#include <algorithm>

#include "io/formats/reader_support.hpp"
#include "io/input/system_file.hpp"

namespace perdure::engine {
namespace {

// The first particle that differs from the very first along this axis, if any.
std::optional<std::int64_t> out_of_plane(const Configuration& system, int axis) {
  const double slack = 1e-6 * math::min(system.box.lengths.x, system.box.lengths.y);
  for (std::size_t i = 0; i < system.size(); ++i) {
    if (math::abs(system.positions[i][axis] - system.positions[0][axis]) > slack) return system.ids[i];
  }
  return std::nullopt;
}

// A few particles, or a row of them, lie in a plane by chance. LAMMPS gives a plane a thickness of at most 1.
bool looks_flat(const Configuration& system) {
  if (out_of_plane(system, 2) || std::ranges::any_of(system.velocities, [](Vec3 v) { return v.z != 0; }))
    return false;
  const Vec3d lengths = system.box.lengths;
  const bool is_thin = lengths.z <= 1 && 2 * lengths.z < math::min(lengths.x, lengths.y);
  return is_thin || (system.size() >= 16 && out_of_plane(system, 0) && out_of_plane(system, 1));
}

void flatten(Configuration& system, const Setting& cause) {
  if (const auto id = out_of_plane(system, 2)) {
    cause.refuse(
        fmt::format("in two dimensions all particles have one z, but {} and {} differ", system.ids[0], *id));
  }
  Box& box = system.box;
  box = {.origin = {box.origin.x, box.origin.y, 0},
         .lengths = {box.lengths.x, box.lengths.y, 1},
         .xy = box.xy,
         .periodic = {box.periodic.x, box.periodic.y, 1},
         .dimensions = 2};
  for (Vec3d& position : system.positions) position.z = 0;
  for (Vec3& velocity : system.velocities) velocity.z = 0;
  for (auto& image : system.images) image.z = 0;
}

// Along an axis that is not periodic, ASE's cell has a length but no origin.
void enclose_particles(Configuration& system, const Setting& file) {
  for (int axis = 0; axis < system.box.dimensions; ++axis) {
    const auto [low, high] = fractional_extent(system, axis);
    if (system.box.periodic[axis] != 0 || (low >= 0 && high <= 1)) continue;
    if (high - low > 1) {
      file.refuse(
          fmt::format("its particles span {:g} along {}, which is not periodic, and the cell only {:g}; "
                      "give a larger box = [lx, ly, lz] in [system]",
                      (high - low) * system.box.lengths[axis], "xyz"[axis], system.box.lengths[axis]));
    }
    centre_box(system, axis);
  }
}

}  // namespace

void set_boundaries(FileContents& contents, const Config& config, const SystemSpec& spec) {
  const auto& file = std::get<FileSpec>(spec.source);
  const Setting& table = config.system;
  Configuration& system = contents.system;
  if (file.dimensions == 3 && system.box.dimensions == 2)
    table.at("dimensions").refuse("the file has two dimensions");
  const bool is_settled = file.dimensions || contents.states_dimensions || spec.ignores("flatness");
  if (file.dimensions.value_or(system.box.dimensions) == 2) {
    flatten(system, table.find("dimensions").value_or(file.file));
  } else if (!is_settled && will_run(config) && looks_flat(system)) {
    file.file.refuse("all of its particles have one z; set dimensions = 2 or 3 in [system]");
  }
  if (const auto periodic = table.find("periodic"))
    system.box.periodic = read_periodic(*periodic, system.box.dimensions);
  for (auto& image : system.images) image = product(image, system.box.periodic);
  if (!contents.states_origin) enclose_particles(system, file.file);
}

}  // namespace perdure::engine
