#pragma once

#include <climits>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/particles/cell_list.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/device/device.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// An array that kernels declare by name as a PerParticle.
struct NamedState {
  std::string name;
  SavedArray saved;
  std::byte* values = nullptr;             // on the device, by slot
  std::vector<std::byte> starting_values;  // in id order, until they are loaded; may be empty

  DeviceRows rows() const { return DeviceRows::dense(values, saved.columns * size_of(saved.scalar)); }
};

// Owns the arrays that have a row for each particle, and keeps them in one order when the particles are
// sorted.
class ParticleStore {
 public:
  // What a store that holds only a domain's particles needs of the other domains.
  class Sharing {
   public:
    virtual SlotRoom room() const = 0;
    // By id_index.
    virtual std::vector<std::uint32_t> owned_in(const SystemView& system) = 0;
    // Brings all domains' rows to the leader's host, in id order.
    virtual void collect(const DeviceRows& dense, std::byte* whole) = 0;

   protected:
    ~Sharing() = default;
  };

  struct Needs {
    bool neighbor_list;
    std::optional<int> first_rotating_stage;
    std::uint64_t seed;
    double mv2_to_energy;
    bool slots_by_id;  // even if the system has no terms
    Sharing* sharing;  // null for a whole system
  };

  ParticleStore(StateRegistry& registry, const SystemView& system, const Needs& needs);
  ParticleStore(const ParticleStore&) = delete;
  ParticleStore& operator=(const ParticleStore&) = delete;
  ~ParticleStore() = default;

  // While planning: one more array, by slot, which is saved and sorted with the particles.
  template <class T>
  void add_array(T*& pointer, SavedArray array) {
    const std::size_t row_bytes = array.columns * size_of(array.scalar);
    // What a branch inherits for a later stage must outlast a resume before that stage.
    if (first_state_.find(array.name) != nullptr) array.first_stage = 0;
    registry_.saved(array.name, pointer, room_.visible * row_bytes / sizeof(T), {by_id(array)});
    added_.push_back({&pointer, row_bytes, array.is_constant});
  }
  NamedState& add_state(std::string name, const SavedArray& saved);
  // A name has one array if it is shared, and otherwise one for each integrator that declares it.
  const std::deque<NamedState>& states() const { return states_; }
  // Null unless all kernels that declare this name have one array: see integrators/shared_state.hpp.
  const NamedState* shared_state(const std::string& name) const;
  static std::string shared_array_name(const std::string& name) { return "particles/state/" + name; }
  // Plans where frozen particles keep their velocities, unless an earlier stage has.
  void add_held_velocities(int first_stage);

  // Restores all that the registry holds, and puts the particles in id order.
  void load(Device& device, const Snapshot& snapshot);
  // Between an array by slot and one on the host, in id order. In a domain, all ranks must save together, and
  // `saved` is the leader's.
  void save_rows(const DeviceRows& rows, std::byte* saved) const;
  void load_rows(const DeviceRows& rows, const std::byte* saved) const;

  // Orientations and torques are null in stages before the first that needs them.
  ParticleArrays arrays(int stage) const {
    ParticleArrays seen = arrays_;
    if (!has_torques(stage)) {
      seen.orientations = nullptr;
      seen.torques = nullptr;
    }
    return seen;
  }
  bool has_torques(int stage) const { return stage >= first_oriented_stage_; }
  bool has_held_velocities(int stage) const { return stage >= first_frozen_stage_; }
  Vec3* held_velocities() const { return held_velocities_; }
  std::uint32_t count() const { return arrays_.count; }
  std::uint32_t total() const { return arrays_.total; }
  SlotRoom room() const { return room_; }
  // While planning: whether it will have that array.
  template <class T>
  bool has(T* ParticleArrays::*member) const {
    return registry_.is_saved(&(arrays_.*member));
  }
  bool has_slots_by_id() const { return needs_.slots_by_id; }
  Geometry* geometry() const { return arrays_.geometry; }

  // Puts the particles in the order of their cells. `places` has each one's place in its cell, and gets its
  // new slot. Forces are lost, and positions_at_build is left for the list's builder to fill.
  void sort(Device& device, const CellsByClass& cells, std::uint32_t* places);

  // Two buffers of 16 bytes a particle, which a sort overwrites. They exist only with a neighbour list.
  PositionType* other_positions() const { return reinterpret_cast<PositionType*>(spare_.tags); }
  void swap_positions();
  void* scratch() const { return spare_.velocities; }

  // For domains. The arrays that a sort moves; they last until the next call.
  enum class Rows { positions, changing, all };
  std::span<const DeviceRows> rows(Rows which);
  void set_counts(std::uint32_t count, std::uint32_t visible) {
    arrays_.count = count, arrays_.visible = visible;
  }
  // See transfers::set_slots.
  void note_slots(std::uint32_t first) const;
  void forget_slots(std::uint32_t first) const;

  // A hash of positions and velocities.
  std::uint64_t fingerprint(Device& device);

 private:
  struct AddedArray {
    const void* owners_pointer;
    std::size_t row_bytes;
    bool is_constant;

    DeviceRows rows() const;
  };

  // Saved in id order, with a row for each particle.
  SavedArray by_id(SavedArray array) const;
  void declare_core();
  void declare_optional(const SystemView& system);
  // These go through the registry's staging buffer.
  void download_staged(std::size_t row_bytes, std::byte* saved) const;
  void upload_by_slot(std::size_t row_bytes, const std::byte* saved) const;
  void take_particles(const Snapshot& snapshot);

  StateRegistry& registry_;
  const Snapshot& first_state_;  // while planning
  Needs needs_;
  SlotRoom room_;
  Device* device_ = nullptr;
  Packing id_order_, whole_positions_;
  ParticleArrays arrays_, spare_;
  std::vector<AddedArray> added_;
  std::vector<DeviceRows> rows_;
  std::deque<NamedState> states_;
  int first_oriented_stage_ = INT_MAX, first_frozen_stage_ = INT_MAX;
  Vec3* held_velocities_ = nullptr;
  std::int64_t* hashes_ = nullptr;
};

}  // namespace perdure::engine
