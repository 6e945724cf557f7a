#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "physics/particles/grid.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/state/arena.hpp"

namespace perdure::engine {

// All that evolves is declared here, once. That one list drives planning, sorting, saving and restoring.
// A `pointer` is the address of its owner's pointer, and stays where it is.
class ParticleStore {
 public:
  struct Needs {
    bool neighbor_list;
    std::optional<int> first_rotating_stage;
    std::uint64_t seed;
    double mv2_to_energy;
  };

  ParticleStore(Arena& arena, const SystemView& system, const Needs& needs);

  // State is saved from `first_stage` on, so that adding a stage leaves earlier digests as they were.
  void add_per_particle(std::string name, std::byte*& pointer, Scalar scalar, std::size_t columns,
                        int first_stage);
  // A part of a buffer that its owner has planned.
  void add_on_device(std::string name, const void* pointer, std::size_t offset, Scalar scalar,
                     std::size_t count, int first_stage);
  void add_on_host(std::string name, void* values, Scalar scalar, std::size_t count, int first_stage = 0);
  // Plans where frozen particles keep their velocities, unless an earlier stage has.
  void add_held_velocities(int first_stage);
  // After the last of those.
  void finish_plan(const Snapshot& system);

  // Whatever the snapshot lacks stays as it is.
  void restore(Device& device, const Snapshot& snapshot);
  const Snapshot& capture(Device& device, std::int64_t step, int stage, bool with_analyses);
  // What never changes: ids, types, masses, topology.
  const Snapshot& constants() const { return mirror_; }

  // As the stage sees them.
  ParticleArrays arrays(int stage) const {
    ParticleArrays seen = arrays_;
    if (stage < first_oriented_stage_) {
      seen.orientations = nullptr;
      seen.torques = nullptr;
    }
    return seen;
  }
  // By slot; null before the first stage that freezes particles.
  Vec3* held_velocities(int stage) const {
    return first_frozen_stage_ && stage >= *first_frozen_stage_ ? reinterpret_cast<Vec3*>(held_) : nullptr;
  }
  std::uint32_t count() const { return arrays_.count; }

  // Moves each particle to slot cell_starts[its cell] + places[its slot], and leaves that number in `places`.
  // Forces are lost, and positions_at_build is left for the list's builder to fill.
  void sort(Device& device, const Grid& grid, const std::uint32_t* cell_starts, std::uint32_t* places);

  // Between sorts, a second place for the positions. With a neighbour list only.
  PositionType* other_positions() const { return reinterpret_cast<PositionType*>(spare_.tags); }
  void swap_positions();

  std::uint64_t fingerprint(Device& device);

 private:
  enum class Where { per_particle, position, device, host };

  struct Entry {
    std::string name;
    Where where;
    const void* pointer;
    Scalar scalar;
    std::size_t columns;
    std::size_t stride = 0, offset = 0;  // in bytes
    int first_stage = 0;
    bool saved = true;     // false for what the system's constants already hold
    bool follows = false;  // sorted on its own, not with the main arrays
    std::byte* mirror = nullptr;

    std::size_t row_bytes() const { return columns * size_of(scalar); }
    std::byte* address() const;
  };

  void declare_core(const SystemView& system);
  void declare_optional(const SystemView& system);
  std::size_t rows_of(const Entry& entry) const;
  void load(Device& device, const Entry& entry, const Array& array);
  void save(Device& device, const Entry& entry);

  Arena& arena_;
  Needs needs_;
  ParticleArrays arrays_, spare_;
  int first_oriented_stage_ = 0;
  std::optional<int> first_frozen_stage_;
  std::byte* held_ = nullptr;
  std::deque<Entry> entries_;
  std::byte* staging_ = nullptr;
  std::int64_t* hashes_ = nullptr;
  Snapshot mirror_;
  std::size_t constant_arrays_ = 0;
};

}  // namespace perdure::engine
