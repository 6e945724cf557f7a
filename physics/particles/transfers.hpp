#pragma once

#include "physics/particles/cell_list.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/device.hpp"

// The loops by which ParticleStore loads, saves, sorts and hashes its arrays.
namespace perdure::engine::transfers {

// Rows of a few 4-byte words, `stride` words apart.
struct Rows {
  std::uint32_t* words;
  std::uint32_t stride;
};

// Row i goes to row i; or, with `tags`, to its place in id order; or, with `places`, to places[i].
struct Copy {
  Rows from, to;
  std::uint32_t width;
  const ImageId* tags = nullptr;
  const std::uint32_t* places = nullptr;
};
void copy(Device& device, std::uint32_t count, const Copy& copy);

// To and from id order.
void pack_positions(Device& device, const ParticleArrays& particles, FixedPoint::Fractions* to);
// For particles in id order, whose types and masses are in place.
void unpack_positions(Device& device, const ParticleArrays& particles, const FixedPoint::Fractions* from);
void finish_loading(Device& device, const ParticleArrays& particles, double mv2_to_energy);
void draw_orientations(Device& device, const ParticleArrays& particles, std::uint64_t noise_key,
                       int dimensions);

inline constexpr std::uint32_t hash_copies = 256;
void add_hashes(Device& device, const ParticleArrays& particles, std::int64_t* hashes);

// See ParticleStore::sort.
void scatter(Device& device, const CellsByClass& cells, std::uint32_t* places, const ParticleArrays& from,
             const ParticleArrays& to);

}  // namespace perdure::engine::transfers
