#pragma once

#include <cstdint>

#include "physics/particles/geometry.hpp"
#include "physics/system/configuration.hpp"
#include "physics/system/quaternion.hpp"
#include "runtime/exact/rounding.hpp"

// How the particles are laid out in the device's memory.
namespace perdure::engine {

struct alignas(16) VelocityMass {
  Vec3 velocity;
  Real mass;  // in energy per velocity^2; no integrator sees a particle of mass 0
};

struct alignas(16) ImageId {
  Vector3<std::int32_t> image;
  std::uint32_t id_index;  // the particle's place in id order, which never changes
};

// The 21 bits of each coordinate that follow the 32 in a PositionType, in one word.
struct FineBits {
  static constexpr int width = 32 - FixedPoint::unused_bits;
  static constexpr std::uint64_t mask = (std::uint64_t{1} << width) - 1;

  std::uint64_t word;

  HD static FineBits of(FixedPoint::Fractions f) {
    return {part(f.x) | part(f.y) << width | part(f.z) << 2 * width};
  }
  HD FixedPoint::Fractions with(const PositionType& position) const {
    return {join(position.x, word), join(position.y, word >> width), join(position.z, word >> 2 * width)};
  }

 private:
  HD static std::uint64_t part(std::uint64_t fraction) { return fraction >> FixedPoint::unused_bits & mask; }
  HD static std::uint64_t join(std::uint64_t top, std::uint64_t fine) {
    return top << 32 | (fine & mask) << FixedPoint::unused_bits;
  }
};

HD PositionType position_type_of(FixedPoint::Fractions f, std::uint32_t type) {
  return {static_cast<std::uint32_t>(f.x >> 32), static_cast<std::uint32_t>(f.y >> 32),
          static_cast<std::uint32_t>(f.z >> 32), type};
}

// The slots for which memory is planned. They differ from the size of the system only in a domain.
struct SlotRoom {
  std::uint32_t owned = 0, visible = 0;
};

// The particles on the device, by slot: an order that follows space, and changes with each neighbour list.
// Loops go over the `count` that the device owns. In a domain, copies of other domains' particles follow
// those, up to `visible`; they are called ghosts.
struct ParticleArrays {
  static constexpr std::uint32_t absent = ~0U;  // in `slots`

  std::uint32_t count = 0, visible = 0;
  std::uint32_t total = 0;  // of the whole system
  Geometry* geometry = nullptr;
  PositionType* positions = nullptr;
  FineBits* fine = nullptr;
  VelocityMass* velocities = nullptr;
  ImageId* tags = nullptr;
  Vec3d* forces = nullptr;

  // Null where the system has none.
  Real* charges = nullptr;
  Real* diameters = nullptr;
  Quaternion* orientations = nullptr;
  Vec3d* torques = nullptr;
  PositionType* positions_at_build = nullptr;  // with a neighbour list
  std::uint32_t* slots = nullptr;              // by id_index; with bonded terms

  HD Real charge(std::uint32_t slot) const { return charges != nullptr ? charges[slot] : 0; }
  HD Real diameter(std::uint32_t slot) const { return diameters != nullptr ? diameters[slot] : 1; }

  // Given a separation from 32-bit positions, computes it again from all their bits if a float has room for
  // more.
  HD Vec3 refined(Vec3 separation, std::uint32_t to, std::uint32_t from) const {
    if (!(dot(separation, separation) < geometry->refine_below_r2)) return separation;
    return geometry->to_length.separation(fine[to].with(positions[to]), fine[from].with(positions[from]));
  }
  // From the nearest image of `from`, in double precision.
  HD Vec3d separation(std::uint32_t to, std::uint32_t from) const {
    const auto apart = (fine[to].with(positions[to]) - fine[from].with(positions[from])).as<std::int64_t>();
    const Box& box = geometry->box;
    return box.to_cartesian(product(0x1p-64 * FixedPoint::periods_in_edges(box), apart.as<double>()));
  }
};

// The particles that an integrator or a field acts on.
struct Group {
  bool everyone = true;
  std::uint32_t first_id_index = 0, end_id_index = 0;
  std::uint32_t type_bits[types_max / 32]{};

  HD bool admits(std::uint32_t type) const {
    if (everyone) return true;
#ifdef __CUDA_ARCH__
    // A variable index would move a thread's copy of all its arguments into memory, and make a particle's
    // loop five times slower. nvcc turns a chain of choices into such an index, so these are masks.
    static_assert(types_max / 32 <= 32);
    std::uint32_t word = 0;
#pragma unroll
    for (std::uint32_t k = 0; k < types_max / 32; ++k)
      word |= type_bits[k] & (0 - (1U << type / 32 >> k & 1));
#else
    const std::uint32_t word = type_bits[type / 32];
#endif
    return (word >> type % 32 & 1) != 0;
  }
  HD bool contains(std::uint32_t type, std::uint32_t id_index) const {
    return everyone || (id_index >= first_id_index && id_index < end_id_index && admits(type));
  }
  HD bool contains(const ParticleArrays& particles, std::uint32_t slot) const {
    return everyone || contains(particles.positions[slot].type, particles.tags[slot].id_index);
  }
};

}  // namespace perdure::engine
