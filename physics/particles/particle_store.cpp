#include "physics/particles/particle_store.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "physics/particles/transfers.hpp"
#include "physics/system/array_names.hpp"
#include "runtime/exact/noise.hpp"

namespace perdure::engine {
namespace {

namespace names = array_names;

SavedArray as_constant(SavedArray array) {
  array.is_constant = true;
  return array;
}

bool is_constant(const Array& array) {
  constexpr std::array constants{names::boundary,   names::type_names, names::id,         names::type,
                                 names::mass,       names::charge,     names::diameter,   names::molecule,
                                 names::noise_salt, names::label,      names::force_field};
  const auto is_folder = [&](const char* family) {
    return array.name.starts_with(std::string(family) + "/");
  };
  return std::find(constants.begin(), constants.end(), array.name) != constants.end() ||
         std::any_of(term_names.begin(), term_names.end(), is_folder);
}

}  // namespace

ParticleStore::ParticleStore(StateRegistry& registry, const SystemView& system, const Needs& needs)
    : registry_(registry), first_state_(system.snapshot), needs_(needs) {
  arrays_.total = arrays_.count = arrays_.visible = static_cast<std::uint32_t>(system.size());
  room_ = needs.sharing != nullptr ? needs.sharing->room() : SlotRoom{total(), total()};
  id_order_ = {[this](const DeviceRows& rows, std::byte* saved) { save_rows(rows, saved); },
               [this](const DeviceRows& rows, const std::byte* saved) { load_rows(rows, saved); }};
  using Whole = FixedPoint::Fractions;
  whole_positions_.save = [this](const DeviceRows& /*rows*/, std::byte* saved) {
    transfers::pack_positions(*device_, arrays_, reinterpret_cast<Whole*>(registry_.staging()),
                              needs_.sharing == nullptr);
    download_staged(sizeof(Whole), saved);
  };
  whole_positions_.load = [this](const DeviceRows& /*rows*/, const std::byte* saved) {
    upload_by_slot(sizeof(Whole), saved);
    transfers::unpack_positions(*device_, arrays_, reinterpret_cast<const Whole*>(registry_.staging()));
  };

  for (const Array& array : system.snapshot.arrays) {
    if (is_constant(array)) registry.saved_constant(array);
  }
  declare_core();
  declare_optional(system);
}

SavedArray ParticleStore::by_id(SavedArray array) const {
  if (array.packing == nullptr) array.packing = &id_order_;
  array.rows = total();
  array.slots = room_.visible;
  return array;
}

void ParticleStore::declare_core() {
  const std::size_t n = room_.visible;
  registry_.saved("geometry", arrays_.geometry, 1, {{names::box, Scalar::f64, 9}});
  registry_.saved("positions", arrays_.positions, n,
                  {by_id(as_constant({names::type, Scalar::u32, 1, offsetof(PositionType, type)}))});
  // A saved position joins its fine bits with the top ones in `positions`.
  registry_.saved(
      "positions", arrays_.fine, n,
      {by_id({.name = names::position, .scalar = Scalar::u64, .columns = 3, .packing = &whole_positions_})});
  registry_.saved("images and ids", arrays_.tags, n, {by_id({names::image, Scalar::i32, 3})});
  registry_.saved("velocities and masses", arrays_.velocities, n,
                  {by_id({names::velocity, Scalar::f32, 3}),
                   by_id(as_constant({names::mass, Scalar::f32, 1, offsetof(VelocityMass, mass)}))});
  registry_.saved("forces", arrays_.forces, n, {by_id({names::force, Scalar::f64, 3})});
  registry_.array("fingerprint", hashes_, transfers::hash_copies, Lifetime::scratch);
  if (!needs_.neighbor_list) return;
  registry_.array("sorting", arrays_.positions_at_build, n, Lifetime::scratch);
  registry_.array("sorting", spare_.fine, n, Lifetime::scratch);
  registry_.array("sorting", spare_.velocities, n, Lifetime::scratch);
  registry_.array("sorting", spare_.tags, n, Lifetime::scratch);
}

void ParticleStore::declare_optional(const SystemView& system) {
  if (!system.charges.empty()) add_array(arrays_.charges, as_constant({names::charge, Scalar::f32, 1}));
  if (!system.diameters.empty()) add_array(arrays_.diameters, as_constant({names::diameter, Scalar::f32, 1}));

  const auto has_terms = [&](const char* family) {
    return system.snapshot.find(std::string(family) + "/type") != nullptr;
  };
  needs_.slots_by_id |= std::any_of(term_names.begin(), term_names.end(), has_terms);
  if (needs_.slots_by_id) registry_.array("slots by id", arrays_.slots, total(), Lifetime::scratch);

  if (system.orientations.empty() && !needs_.first_rotating_stage) return;
  first_oriented_stage_ = system.orientations.empty() ? needs_.first_rotating_stage.value_or(0) : 0;
  add_array(arrays_.orientations, {names::orientation, Scalar::f32, 4, 0, first_oriented_stage_});
  // Like forces, torques are computed anew after a sort.
  registry_.saved("torques", arrays_.torques, room_.visible,
                  {by_id({names::torque, Scalar::f64, 3, 0, first_oriented_stage_})});
}

NamedState& ParticleStore::add_state(std::string name, const SavedArray& saved) {
  NamedState& state = states_.emplace_back(NamedState{std::move(name), saved});
  add_array(state.values, saved);
  return state;
}

const NamedState* ParticleStore::shared_state(const std::string& name) const {
  const std::string wanted = shared_array_name(name);
  for (const NamedState& state : states_) {
    if (state.saved.name == wanted) return &state;
  }
  return nullptr;
}

void ParticleStore::add_held_velocities(int first_stage) {
  if (has_held_velocities(first_stage)) return;
  first_frozen_stage_ = first_stage;
  add_array(held_velocities_, {"stage/held_velocity", Scalar::f32, 3, 0, first_stage});
}

void ParticleStore::take_particles(const Snapshot& snapshot) {
  if (needs_.sharing == nullptr) return transfers::number_particles(*device_, arrays_);
  std::vector<ImageId> tags;
  for (const std::uint32_t id_index : needs_.sharing->owned_in(SystemView(snapshot)))
    tags.push_back({{}, id_index});
  arrays_.count = arrays_.visible = static_cast<std::uint32_t>(tags.size());
  device_->upload(arrays_.tags, tags.data(), tags.size() * sizeof(ImageId));
  if (has_slots_by_id()) device_->fill(arrays_.slots, 0xFF, total() * sizeof(std::uint32_t));
}

void ParticleStore::load(Device& device, const Snapshot& snapshot) {
  device_ = &device;
  take_particles(snapshot);
  note_slots(0);
  if (arrays_.orientations != nullptr) {
    transfers::draw_orientations(device, arrays_, noise_key(needs_.seed, Stream::orientations),
                                 SystemView(snapshot).box.dimensions);
  }
  registry_.restore(device, snapshot);
  for (NamedState& state : states_) {
    const std::vector<std::byte> values = std::move(state.starting_values);
    if (!values.empty()) load_rows(state.rows(), values.data());
  }
  transfers::finish_loading(device, arrays_, needs_.mv2_to_energy);
}

void ParticleStore::download_staged(std::size_t row_bytes, std::byte* saved) const {
  if (needs_.sharing != nullptr)
    return needs_.sharing->collect(DeviceRows::dense(registry_.staging(), row_bytes), saved);
  device_->download(saved, registry_.staging(), total() * row_bytes);
}

void ParticleStore::save_rows(const DeviceRows& rows, std::byte* saved) const {
  transfers::copy(*device_, count(), rows, DeviceRows::dense(registry_.staging(), rows.row_bytes),
                  {.tags = needs_.sharing == nullptr ? arrays_.tags : nullptr});
  download_staged(rows.row_bytes, saved);
}

// In pieces, so that the host needs little memory.
void ParticleStore::upload_by_slot(std::size_t row_bytes, const std::byte* saved) const {
  constexpr std::size_t piece = 1 << 16;
  std::vector<ImageId> tags(std::min<std::size_t>(piece, count()));
  std::vector<std::byte> rows(tags.size() * row_bytes);
  for (std::size_t first = 0; first < count(); first += piece) {
    const std::size_t size = std::min(piece, count() - first);
    device_->download(tags.data(), arrays_.tags + first, size * sizeof(ImageId));
    for (std::size_t k = 0; k < size; ++k)
      std::memcpy(&rows[k * row_bytes], saved + tags[k].id_index * row_bytes, row_bytes);
    device_->upload(registry_.staging() + first * row_bytes, rows.data(), size * row_bytes);
  }
}

void ParticleStore::load_rows(const DeviceRows& rows, const std::byte* saved) const {
  upload_by_slot(rows.row_bytes, saved);
  transfers::copy(*device_, count(), DeviceRows::dense(registry_.staging(), rows.row_bytes), rows);
}

DeviceRows ParticleStore::AddedArray::rows() const {
  std::byte* first = nullptr;
  std::memcpy(&first, owners_pointer, sizeof(first));
  return DeviceRows::dense(first, row_bytes);
}

std::span<const DeviceRows> ParticleStore::rows(Rows which) {
  rows_ = {DeviceRows::of(arrays_.positions), DeviceRows::of(arrays_.fine),
           DeviceRows::of(arrays_.velocities), DeviceRows::of(arrays_.tags)};
  for (const AddedArray& array : added_) {
    if (which == Rows::all || !array.is_constant) rows_.push_back(array.rows());
  }
  return std::span(rows_).first(which == Rows::positions ? 1 : rows_.size());
}

void ParticleStore::note_slots(std::uint32_t first) const {
  transfers::set_slots(*device_, arrays_, first, true);
}

void ParticleStore::forget_slots(std::uint32_t first) const {
  transfers::set_slots(*device_, arrays_, first, false);
}

void ParticleStore::sort(Device& device, const CellsByClass& cells, std::uint32_t* places) {
  spare_.positions = arrays_.positions_at_build;
  transfers::scatter(device, cells, places, arrays_, spare_);
  std::swap(arrays_.positions, arrays_.positions_at_build);
  std::swap(arrays_.fine, spare_.fine);
  std::swap(arrays_.velocities, spare_.velocities);
  std::swap(arrays_.tags, spare_.tags);

  // Kernels hold pointers to these, so they are copied back rather than swapped.
  for (const AddedArray& array : added_) {
    const DeviceRows own = array.rows(), staged = DeviceRows::dense(registry_.staging(), array.row_bytes);
    transfers::copy(device, arrays_.visible, own, staged, {.places = places});
    transfers::copy(device, arrays_.visible, staged, own);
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
