#pragma once

#include "physics/particles/cell_list.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/device.hpp"
#include "runtime/state/state_registry.hpp"

// The loops by which ParticleStore loads, saves, sorts and hashes its arrays.
namespace perdure::engine::transfers {

// Row k is taken from row k, or else from row sources[k]. It goes to row k; or, with `tags`, to its place in
// id order; or, with `places`, to places[k].
struct Rearrangement {
  const std::uint32_t* sources = nullptr;
  const ImageId* tags = nullptr;
  const std::uint32_t* places = nullptr;
};
// Rows are whole 4-byte words, and as long as those of `from`.
void copy(Device& device, std::uint32_t count, const DeviceRows& from, const DeviceRows& to,
          const Rearrangement& order = {});

// Between the two arrays that hold positions and whole ones, which are by slot or in id order.
void pack_positions(Device& device, const ParticleArrays& particles, FixedPoint::Fractions* to,
                    bool in_id_order);
// The types must be in place.
void unpack_positions(Device& device, const ParticleArrays& particles, const FixedPoint::Fractions* by_slot);
// Gives each slot that number for its id_index.
void number_particles(Device& device, const ParticleArrays& particles);
void finish_loading(Device& device, const ParticleArrays& particles, double mv2_to_energy);
void draw_orientations(Device& device, const ParticleArrays& particles, std::uint64_t noise_key,
                       int dimensions);
// Enters the visible particles from this slot on into ParticleArrays::slots, or takes them out.
void set_slots(Device& device, const ParticleArrays& particles, std::uint32_t first, bool are_present);

inline constexpr std::uint32_t hash_copies = 256;
void add_hashes(Device& device, const ParticleArrays& particles, std::int64_t* hashes);

// See ParticleStore::sort.
void scatter(Device& device, const CellsByClass& cells, std::uint32_t* places, const ParticleArrays& from,
             const ParticleArrays& to);

}  // namespace perdure::engine::transfers
