#include "io/output/trajectory/gsd_frame.hpp"

#include <bit>
#include <cmath>

#include "io/formats/gsd_layout.hpp"
#include "io/output/trajectory/frame_particles.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

template <class T>
FrameArray single(std::string name, T value) {
  return owned_array<T>(std::move(name), {1, 1}, {value});
}

FrameArray name_table(std::string name, const std::vector<std::string>& names) {
  std::size_t width = 0;
  for (const std::string& each : names) width = std::max(width, each.size() + 1);
  std::vector<char> rows(names.size() * width);
  for (std::size_t i = 0; i < names.size(); ++i) names[i].copy(&rows[i * width], width);
  return owned_array(std::move(name), {names.size(), width}, std::move(rows));
}

// Tilts are ratios, and a plane has no thickness.
FrameArray box_chunk(const Box& box) {
  const Vec3 lengths = box.lengths.as<float>();
  const Vec3 tilts =
      Vec3d{box.xy / box.lengths.y, box.xz / box.lengths.z, box.yz / box.lengths.z}.as<float>();
  return owned_array<float>(
      "configuration/box", {6, 1},
      {lengths.x, lengths.y, box.dimensions == 3 ? lengths.z : 0, tilts.x, tilts.y, tilts.z});
}

// GSD's box is centred on the origin, and rounding must not put a particle on its upper faces.
FrameArray position_chunk(const FrameParticles& particles) {
  const SystemView& system = particles.system;
  const Box& box = system.box;
  const Vec3d centre = centre_of(box);
  Vec3 highest = (box.lengths / 2.0).as<float>();
  for (int axis = 0; axis < 3; ++axis) highest[axis] = std::nextafter(highest[axis], 0.0F);
  return particles.computed("particles/position", Scalar::f32, {3}, [=, &system](std::size_t i) {
    Vec3 position = (system.position(i) - centre).as<float>();
    if (box.xy == 0 && box.xz == 0) position.x = std::min(position.x, highest.x);
    if (box.yz == 0) position.y = std::min(position.y, highest.y);
    position.z = box.dimensions == 3 ? std::min(position.z, highest.z) : 0;
    return position;
  });
}

void add_topology(FrameArrays& chunks, Topology topology) {
  for (const std::size_t kind : gsd_typed_terms) {
    Terms& terms = topology[kind];
    const std::size_t count = terms.types.size();
    const std::string group = term_names[kind];
    if (count == 0) continue;
    chunks.push_back(single(group + "/N", static_cast<std::uint32_t>(count)));
    chunks.push_back(name_table(group + "/types", terms.type_names));
    chunks.push_back(owned_array(group + "/typeid", {count, 1}, std::move(terms.types)));
    chunks.push_back(owned_array(group + "/group", {count, term_sizes[kind]}, std::move(terms.members)));
  }
  Terms& constraints = topology[term_kind::constraints];
  const std::size_t count = constraints.types.size();
  if (count == 0) return;
  std::vector<float> lengths;
  for (const std::uint32_t type : constraints.types)
    lengths.push_back(static_cast<float>(constraints.values[type]));
  chunks.push_back(single("constraints/N", static_cast<std::uint32_t>(count)));
  chunks.push_back(owned_array("constraints/value", {count, 1}, std::move(lengths)));
  chunks.push_back(owned_array("constraints/group", {count, 2}, std::move(constraints.members)));
}

}  // namespace

std::uint16_t gsd_id_of(const FrameArray& chunk, std::size_t common_names) {
  const auto* const rare = std::find(gsd_rare_chunk_names.begin(), gsd_rare_chunk_names.end(), chunk.name);
  if (rare != gsd_rare_chunk_names.end())
    return static_cast<std::uint16_t>(common_names +
                                      static_cast<std::size_t>(rare - gsd_rare_chunk_names.begin()));
  const auto* const found = std::find(gsd_chunk_names.begin(), gsd_chunk_names.end(), chunk.name);
  PERDURE_CHECK(found != gsd_chunk_names.end());
  return static_cast<std::uint16_t>(found - gsd_chunk_names.begin());
}

FrameArrays gsd_chunks(const SystemView& system, double time, bool first_frame,
                       const TrajectoryOptions& options) {
  const FrameParticles particles(system, options.group);
  const FrameFields& chosen = options.fields;
  FrameArrays chunks;
  const auto add = [&](const char* name, Scalar scalar, std::size_t columns, auto values) {
    if (!values.empty()) chunks.push_back(particles.rows(name, scalar, {columns}, values));
  };
  chunks.push_back(single("configuration/step", static_cast<std::uint64_t>(system.snapshot.step)));
  chunks.push_back(box_chunk(system.box));
  chunks.push_back(single("log/time", time));
  if (chosen.position) chunks.push_back(position_chunk(particles));
  if (chosen.orientation) add("particles/orientation", Scalar::f32, 4, system.orientations);
  if (chosen.velocity) add("particles/velocity", Scalar::f32, 3, system.velocities);
  if (chosen.image) add("particles/image", Scalar::i32, 3, system.images);
  if (chosen.force) chunks.push_back(particles.forces("log/particles/force"));

  // These never change, and are repeated as far as it takes to make up gsd_chunks_per_frame.
  const auto has_room = [&] { return first_frame || chunks.size() < gsd_chunks_per_frame; };
  if (has_room()) chunks.push_back(single("particles/N", static_cast<std::uint32_t>(particles.size())));
  if (has_room())
    chunks.push_back(single("configuration/dimensions", static_cast<std::uint8_t>(system.box.dimensions)));
  if (has_room()) chunks.push_back(name_table("particles/types", system.type_names()));
  if (first_frame) {
    add("particles/typeid", Scalar::u32, 1, system.types);
    add("particles/mass", Scalar::f32, 1, system.masses);
    add("particles/charge", Scalar::f32, 1, system.charges);
    add("particles/diameter", Scalar::f32, 1, system.diameters);
    add("log/particles/id", Scalar::i64, 1, system.ids);
    add("perdure/molecule", Scalar::i64, 1, system.molecules);
    add_topology(chunks, particles.topology());
  } else if (has_room()) {
    chunks.push_back(single("perdure/padding", std::uint8_t{0}));
    if (has_room()) add("particles/typeid", Scalar::u32, 1, system.types);  // the frame has only quantities
  }
  std::ranges::sort(chunks, {},
                    [](const FrameArray& chunk) { return gsd_id_of(chunk, gsd_chunk_names.size()); });
  return chunks;
}

FrameArrays gsd_extra_chunks(const SystemView& system, const TrajectoryOptions& options) {
  FrameArrays chunks;
  if (options.quantities.empty()) return chunks;
  const FrameParticles particles(system, options.group);
  for (const std::string& name : options.quantities)
    chunks.push_back(particles.quantity("log/particles/" + name, options.quantity(name)));
  while (!std::has_single_bit(gsd_chunks_per_frame + chunks.size()))
    chunks.push_back(single(fmt::format("perdure/padding{}", chunks.size()), std::uint8_t{0}));
  return chunks;
}

}  // namespace perdure::engine
