#include "physics/particles/transfers.hpp"

#include "runtime/device/atomics.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/exact/noise.hpp"

namespace perdure::engine::transfers {
namespace {

struct CopyRow {
  Copy copy;
  HD void operator()(std::uint32_t i) const {
    const std::size_t row = copy.tags != nullptr     ? copy.tags[i].id_index
                            : copy.places != nullptr ? copy.places[i]
                                                     : i;
    for (std::uint32_t word = 0; word < copy.width; ++word) {
      copy.to.words[row * copy.to.stride + word] = copy.from.words[std::size_t{i} * copy.from.stride + word];
    }
  }
};

struct PackPosition {
  ParticleArrays particles;
  FixedPoint::Fractions* to;
  HD void operator()(std::uint32_t slot) const {
    to[particles.tags[slot].id_index] = particles.fine[slot].with(particles.positions[slot]);
  }
};

struct UnpackPosition {
  ParticleArrays particles;
  const FixedPoint::Fractions* from;
  HD void operator()(std::uint32_t id_index) const {
    particles.positions[id_index] = position_type_of(from[id_index], particles.positions[id_index].type);
    particles.fine[id_index] = FineBits::of(from[id_index]);
  }
};

struct FinishLoading {
  ParticleArrays particles;
  double mv2_to_energy;
  HD void operator()(std::uint32_t id_index) const {
    particles.tags[id_index].id_index = id_index;
    particles.velocities[id_index].mass =
        static_cast<Real>(particles.velocities[id_index].mass * mv2_to_energy);
    if (particles.velocities[id_index].mass == 0) particles.velocities[id_index].velocity = {};
    if (particles.slots != nullptr) particles.slots[id_index] = id_index;
  }
};

struct DrawOrientation {
  Quaternion* orientations;
  std::uint64_t noise_key;
  int dimensions;
  HD void operator()(std::uint32_t id_index) const {
    const Noise noise(noise_key, 0, id_index);
    const Real w = noise.normal(0);
    Vec3 v = noise.normal3(1);
    if (dimensions == 2) v = {0, 0, v.z};
    const Real length = math::sqrt(w * w + dot(v, v));
    orientations[id_index] =
        length > 0 ? Quaternion{w / length, v.x / length, v.y / length, v.z / length} : Quaternion{};
  }
};

struct AddHash {
  ParticleArrays particles;
  std::int64_t* hashes;
  HD void operator()(std::uint32_t slot) const {
    const FixedPoint::Fractions position = particles.fine[slot].with(particles.positions[slot]);
    std::uint64_t hash = scramble(particles.tags[slot].id_index + 1);
    for (int axis = 0; axis < 3; ++axis) {
      hash = scramble(scramble(hash ^ position[axis]) ^
                      math::bit_cast<std::uint32_t>(particles.velocities[slot].velocity[axis]));
    }
    atomic_add(&hashes[slot % hash_copies], static_cast<std::int64_t>(hash));
  }
};

struct Scatter {
  CellsByClass cells;
  std::uint32_t* places;
  ParticleArrays from, to;
  HD void operator()(std::uint32_t slot) const {
    const PositionType position = from.positions[slot];
    const FineBits fine = from.fine[slot];
    const VelocityMass velocity = from.velocities[slot];
    const ImageId tag = from.tags[slot];
    const std::uint32_t place = places[slot] = cells.holding(position).index_of(position, places[slot]);
    to.positions[place] = position;
    to.fine[place] = fine;
    to.velocities[place] = velocity;
    to.tags[place] = tag;
    if (from.slots != nullptr) from.slots[tag.id_index] = place;
  }
};

}  // namespace

void copy(Device& device, std::uint32_t count, const Copy& copy) {
  for_each(device, "copy rows", count, CopyRow{copy});
}

void pack_positions(Device& device, const ParticleArrays& particles, FixedPoint::Fractions* to) {
  for_each(device, "pack positions", particles.count, PackPosition{particles, to});
}

void unpack_positions(Device& device, const ParticleArrays& particles, const FixedPoint::Fractions* from) {
  for_each(device, "unpack positions", particles.count, UnpackPosition{particles, from});
}

void finish_loading(Device& device, const ParticleArrays& particles, double mv2_to_energy) {
  for_each(device, "finish loading", particles.count, FinishLoading{particles, mv2_to_energy});
}

void draw_orientations(Device& device, const ParticleArrays& particles, std::uint64_t noise_key,
                       int dimensions) {
  for_each(device, "draw orientations", particles.count,
           DrawOrientation{particles.orientations, noise_key, dimensions});
}

void add_hashes(Device& device, const ParticleArrays& particles, std::int64_t* hashes) {
  for_each(device, "fingerprint", particles.count, AddHash{particles, hashes});
}

void scatter(Device& device, const CellsByClass& cells, std::uint32_t* places, const ParticleArrays& from,
             const ParticleArrays& to) {
  for_each(device, "sort particles", from.count, Scatter{cells, places, from, to});
}

}  // namespace perdure::engine::transfers
