#include "physics/particles/particle_store.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "physics/particles/transfers.hpp"
#include "physics/system/array_names.hpp"
#include "runtime/exact/noise.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

namespace names = array_names;

transfers::Rows rows_at(std::byte* address, std::size_t stride) {
  return {reinterpret_cast<std::uint32_t*>(address), static_cast<std::uint32_t>(stride / 4)};
}

std::uint32_t words_in(std::size_t bytes) { return static_cast<std::uint32_t>(bytes / 4); }

bool is_constant(const Array& array) {
  constexpr std::array constants{names::boundary, names::type_names, names::id,
                                 names::type,     names::mass,       names::charge,
                                 names::diameter, names::molecule,   names::noise_salt};
  const auto is_folder = [&](const char* family) {
    return array.name.starts_with(std::string(family) + "/");
  };
  return std::find(constants.begin(), constants.end(), array.name) != constants.end() ||
         std::any_of(term_names.begin(), term_names.end(), is_folder);
}

}  // namespace

std::byte* ParticleStore::Entry::address() const {
  std::byte* base = nullptr;
  std::memcpy(&base, pointer, sizeof(base));
  return base + offset;
}

ParticleStore::ParticleStore(Arena& arena, const SystemView& system, const Needs& needs)
    : arena_(arena), needs_(needs) {
  arrays_.count = static_cast<std::uint32_t>(system.size());
  declare_core(system);
  declare_optional(system);
}

void ParticleStore::declare_core(const SystemView& system) {
  const std::size_t n = system.size();
  arena_.array("geometry", arrays_.geometry, 1, Lifetime::saved);
  arena_.array("positions", arrays_.positions, n, Lifetime::saved);
  arena_.array("positions", arrays_.fine, n, Lifetime::saved);
  arena_.array("velocities and masses", arrays_.velocities, n, Lifetime::saved);
  arena_.array("images and ids", arrays_.tags, n, Lifetime::saved);
  arena_.array("forces", arrays_.forces, n, Lifetime::saved);
  arena_.array("fingerprint", hashes_, transfers::hash_copies, Lifetime::scratch);
  if (needs_.neighbor_list) {
    arena_.array("sorting", arrays_.positions_at_build, n, Lifetime::scratch);
    arena_.array("sorting", spare_.fine, n, Lifetime::scratch);
    arena_.array("sorting", spare_.velocities, n, Lifetime::scratch);
    arena_.array("sorting", spare_.tags, n, Lifetime::scratch);
  }

  add_on_device(names::box, &arrays_.geometry, 0, Scalar::f64, 9, 0);
  entries_.push_back({names::type, Where::per_particle, &arrays_.positions, Scalar::u32, 1,
                      sizeof(PositionType), offsetof(PositionType, type), 0, false});
  entries_.push_back({names::mass, Where::per_particle, &arrays_.velocities, Scalar::f32, 1,
                      sizeof(VelocityMass), offsetof(VelocityMass, mass), 0, false});
  entries_.push_back({names::position, Where::position, nullptr, Scalar::u64, 3});
  entries_.push_back({names::image, Where::per_particle, &arrays_.tags, Scalar::i32, 3, sizeof(ImageId)});
  entries_.push_back(
      {names::velocity, Where::per_particle, &arrays_.velocities, Scalar::f32, 3, sizeof(VelocityMass)});
  entries_.push_back({names::force, Where::per_particle, &arrays_.forces, Scalar::f64, 3, sizeof(Vec3d)});
}

void ParticleStore::declare_optional(const SystemView& system) {
  const std::size_t n = system.size();
  const auto add_constant = [&](const char* name, Real*& pointer) {
    arena_.array(name, pointer, n, Lifetime::saved);
    entries_.push_back(
        {name, Where::per_particle, &pointer, Scalar::f32, 1, sizeof(Real), 0, 0, false, true});
  };
  if (!system.charges.empty()) add_constant(names::charge, arrays_.charges);
  if (!system.diameters.empty()) add_constant(names::diameter, arrays_.diameters);

  const auto has_terms = [&](const char* family) {
    return system.snapshot.find(std::string(family) + "/type") != nullptr;
  };
  if (std::any_of(term_names.begin(), term_names.end(), has_terms))
    arena_.array("slots by id", arrays_.slots, n, Lifetime::scratch);

  if (system.orientations.empty() && !needs_.first_rotating_stage) return;
  const int first = first_oriented_stage_ =
      system.orientations.empty() ? needs_.first_rotating_stage.value_or(0) : 0;
  arena_.array("orientations", arrays_.orientations, n, Lifetime::saved);
  arena_.array("torques", arrays_.torques, n, Lifetime::saved);
  entries_.push_back({names::orientation, Where::per_particle, &arrays_.orientations, Scalar::f32, 4,
                      sizeof(Quaternion), 0, first, true, true});
  entries_.push_back(
      {names::torque, Where::per_particle, &arrays_.torques, Scalar::f64, 3, sizeof(Vec3d), 0, first});
}

void ParticleStore::add_per_particle(std::string name, std::byte*& pointer, Scalar scalar,
                                     std::size_t columns, int first_stage) {
  const std::size_t stride = columns * size_of(scalar);
  arena_.array(name, pointer, count() * stride, Lifetime::saved);
  entries_.push_back(
      {std::move(name), Where::per_particle, &pointer, scalar, columns, stride, 0, first_stage, true, true});
}

void ParticleStore::add_on_device(std::string name, const void* pointer, std::size_t offset, Scalar scalar,
                                  std::size_t count, int first_stage) {
  entries_.push_back({std::move(name), Where::device, pointer, scalar, count, 0, offset, first_stage});
}

void ParticleStore::add_on_host(std::string name, void* values, Scalar scalar, std::size_t count,
                                int first_stage) {
  entries_.push_back({std::move(name), Where::host, values, scalar, count, 0, 0, first_stage});
}

void ParticleStore::add_held_velocities(int first_stage) {
  if (first_frozen_stage_) return;
  first_frozen_stage_ = first_stage;
  add_per_particle("stage/held_velocity", held_, Scalar::f32, 3, first_stage);
}

std::size_t ParticleStore::rows_of(const Entry& entry) const {
  return entry.where == Where::per_particle || entry.where == Where::position ? count() : 1;
}

void ParticleStore::finish_plan(const Snapshot& system) {
  for (const Array& array : system.arrays) {
    if (!is_constant(array)) continue;
    std::memcpy(mirror_.add(array.name, array.scalar, array.rows, array.columns).data, array.data,
                array.bytes().size());
  }
  constant_arrays_ = mirror_.arrays.size();

  std::size_t widest = 0;
  for (Entry& entry : entries_) {
    if (entry.where == Where::per_particle) widest = std::max(widest, entry.row_bytes());
    if (!entry.saved) continue;
    // What a branch inherits for a later stage must outlast a resume before it.
    if (entry.follows && system.find(entry.name) != nullptr) entry.first_stage = 0;
    arena_.host_array("snapshot", entry.mirror, rows_of(entry) * entry.row_bytes());
    mirror_.arrays.push_back({entry.name, entry.scalar, rows_of(entry), entry.columns, nullptr, false});
  }
  arena_.array("staging", staging_, count() * widest, Lifetime::scratch);
}

void ParticleStore::load(Device& device, const Entry& entry, const Array& array) {
  const std::size_t bytes = rows_of(entry) * entry.row_bytes();
  if (array.scalar != entry.scalar || array.bytes().size() != bytes) {
    refuse_input(
        "the saved state {} has another type or size than this engine declares; a kernel whose state has "
        "changed shape cannot resume from it, unless that state gets a new name",
        entry.name);
  }
  switch (entry.where) {
    case Where::host: std::memcpy(const_cast<void*>(entry.pointer), array.data, bytes); return;
    case Where::device: return device.upload(entry.address(), array.data, bytes);
    case Where::position:
      device.upload(staging_, array.data, bytes);
      return transfers::unpack_positions(device, arrays_, reinterpret_cast<FixedPoint::Fractions*>(staging_));
    case Where::per_particle:
      device.upload(staging_, array.data, bytes);
      return transfers::copy(device, count(),
                             {rows_at(staging_, entry.row_bytes()), rows_at(entry.address(), entry.stride),
                              words_in(entry.row_bytes())});
  }
}

void ParticleStore::restore(Device& device, const Snapshot& snapshot) {
  if (arrays_.orientations != nullptr) {
    transfers::draw_orientations(device, arrays_, noise_key(needs_.seed, Stream::orientations),
                                 SystemView(snapshot).box.dimensions);
  }
  for (const Entry& entry : entries_) {
    if (const Array* array = snapshot.find(entry.name)) load(device, entry, *array);
  }
  transfers::finish_loading(device, arrays_, needs_.mv2_to_energy);
}

void ParticleStore::save(Device& device, const Entry& entry) {
  const std::size_t bytes = rows_of(entry) * entry.row_bytes();
  switch (entry.where) {
    case Where::host: std::memcpy(entry.mirror, entry.pointer, bytes); return;
    case Where::device: return device.download(entry.mirror, entry.address(), bytes);
    case Where::position:
      transfers::pack_positions(device, arrays_, reinterpret_cast<FixedPoint::Fractions*>(staging_));
      break;
    case Where::per_particle:
      transfers::copy(device, count(),
                      {rows_at(entry.address(), entry.stride), rows_at(staging_, entry.row_bytes()),
                       words_in(entry.row_bytes()), arrays_.tags});
      break;
  }
  device.download(entry.mirror, staging_, bytes);
}

const Snapshot& ParticleStore::capture(Device& device, std::int64_t step, int stage, bool with_analyses) {
  mirror_.step = step;
  mirror_.stage = stage;
  std::size_t next = constant_arrays_;
  for (const Entry& entry : entries_) {
    if (!entry.saved) continue;
    Array& array = mirror_.arrays[next++];
    array.data = entry.mirror;
    array.live =
        stage >= entry.first_stage && (with_analyses || !entry.name.starts_with(names::analysis_folder));
    if (array.live) save(device, entry);
  }
  return mirror_;
}

void ParticleStore::sort(Device& device, const Grid& grid, const std::uint32_t* cell_starts,
                         std::uint32_t* places) {
  spare_.positions = arrays_.positions_at_build;
  transfers::scatter(device, grid, cell_starts, places, arrays_, spare_);
  std::swap(arrays_.positions, arrays_.positions_at_build);
  std::swap(arrays_.fine, spare_.fine);
  std::swap(arrays_.velocities, spare_.velocities);
  std::swap(arrays_.tags, spare_.tags);

  // Kernels hold pointers to these, so they come back to where they were.
  for (const Entry& entry : entries_) {
    if (!entry.follows) continue;
    const transfers::Rows own = rows_at(entry.address(), entry.stride);
    const transfers::Rows staged = rows_at(staging_, entry.stride);
    transfers::copy(device, count(), {own, staged, own.stride, nullptr, places});
    transfers::copy(device, count(), {staged, own, own.stride});
  }
}

void ParticleStore::swap_positions() {
  static_assert(sizeof(PositionType) == sizeof(ImageId));
  spare_.tags = reinterpret_cast<ImageId*>(std::exchange(arrays_.positions, other_positions()));
}

std::uint64_t ParticleStore::fingerprint(Device& device) {
  std::array<std::uint64_t, transfers::hash_copies> hashes{};
  device.fill(hashes_, 0, sizeof(hashes));
  transfers::add_hashes(device, arrays_, hashes_);
  device.download(hashes.data(), hashes_, sizeof(hashes));
  return std::accumulate(hashes.begin(), hashes.end(), std::uint64_t{0});
}

}  // namespace perdure::engine
