#include "physics/particles/transfers.hpp"

#include "runtime/device/atomics.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/exact/noise.hpp"

namespace perdure::engine::transfers {
namespace {

struct CopyRow {
  DeviceRows from, to;
  Rearrangement order;

  HD void operator()(std::uint32_t k) const {
    const std::size_t source = order.sources != nullptr ? order.sources[k] : k;
    const std::size_t place = order.tags != nullptr     ? order.tags[k].id_index
                              : order.places != nullptr ? order.places[k]
                                                        : k;
    const auto* words = reinterpret_cast<const std::uint32_t*>(from.first + source * from.stride);
    auto* copies = reinterpret_cast<std::uint32_t*>(to.first + place * to.stride);
    const auto copy_words = [&](std::size_t count) {
      for (std::size_t word = 0; word < count; ++word) copies[word] = words[word];
    };
    // Positions are shared in every step, and a known length makes that several times quicker.
    from.row_bytes == sizeof(PositionType) ? copy_words(4) : copy_words(from.row_bytes / 4);
  }
};

struct PackPosition {
  ParticleArrays particles;
  FixedPoint::Fractions* to;
  bool in_id_order;

  HD void operator()(std::uint32_t slot) const {
    to[in_id_order ? particles.tags[slot].id_index : slot] =
        particles.fine[slot].with(particles.positions[slot]);
  }
};

struct UnpackPosition {
  ParticleArrays particles;
  const FixedPoint::Fractions* from;

  HD void operator()(std::uint32_t slot) const {
    particles.positions[slot] = position_type_of(from[slot], particles.positions[slot].type);
    particles.fine[slot] = FineBits::of(from[slot]);
  }
};

struct NumberParticle {
  ImageId* tags;

  HD void operator()(std::uint32_t slot) const { tags[slot].id_index = slot; }
};

struct FinishLoading {
  VelocityMass* velocities;
  double mv2_to_energy;

  HD void operator()(std::uint32_t slot) const {
    velocities[slot].mass = static_cast<Real>(velocities[slot].mass * mv2_to_energy);
    if (velocities[slot].mass == 0) velocities[slot].velocity = {};
  }
};

struct SetSlot {
  ParticleArrays particles;
  std::uint32_t first;
  bool is_present;

  HD void operator()(std::uint32_t k) const {
    particles.slots[particles.tags[first + k].id_index] = is_present ? first + k : ParticleArrays::absent;
  }
};

struct DrawOrientation {
  ParticleArrays particles;
  std::uint64_t noise_key;
  int dimensions;

  HD void operator()(std::uint32_t slot) const {
    const Noise noise(noise_key, 0, particles.tags[slot].id_index);
    const Real w = noise.normal(0);
    Vec3 v = noise.normal3(1);
    if (dimensions == 2) v = {0, 0, v.z};
    const Real length = math::sqrt(w * w + dot(v, v));
    particles.orientations[slot] =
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
    const std::uint32_t place = places[slot] =
        cells.holding(position, slot >= from.count).index_of(position, places[slot]);
    to.positions[place] = position;
    to.fine[place] = fine;
    to.velocities[place] = velocity;
    to.tags[place] = tag;
    if (from.slots != nullptr) from.slots[tag.id_index] = place;
  }
};

}  // namespace

void copy(Device& device, std::uint32_t count, const DeviceRows& from, const DeviceRows& to,
          const Rearrangement& order) {
  for_each(device, "copy rows", count, CopyRow{from, to, order});
}

void pack_positions(Device& device, const ParticleArrays& particles, FixedPoint::Fractions* to,
                    bool in_id_order) {
  for_each(device, "pack positions", particles.count, PackPosition{particles, to, in_id_order});
}

void number_particles(Device& device, const ParticleArrays& particles) {
  for_each(device, "number particles", particles.count, NumberParticle{particles.tags});
}

void set_slots(Device& device, const ParticleArrays& particles, std::uint32_t first, bool are_present) {
  if (particles.slots != nullptr)
    for_each(device, "slots by id", particles.visible - first, SetSlot{particles, first, are_present});
}

void unpack_positions(Device& device, const ParticleArrays& particles, const FixedPoint::Fractions* by_slot) {
  for_each(device, "unpack positions", particles.count, UnpackPosition{particles, by_slot});
}

void finish_loading(Device& device, const ParticleArrays& particles, double mv2_to_energy) {
  for_each(device, "finish loading", particles.count, FinishLoading{particles.velocities, mv2_to_energy});
}

void draw_orientations(Device& device, const ParticleArrays& particles, std::uint64_t noise_key,
                       int dimensions) {
  for_each(device, "draw orientations", particles.count, DrawOrientation{particles, noise_key, dimensions});
}

void add_hashes(Device& device, const ParticleArrays& particles, std::int64_t* hashes) {
  for_each(device, "fingerprint", particles.count, AddHash{particles, hashes});
}

void scatter(Device& device, const CellsByClass& cells, std::uint32_t* places, const ParticleArrays& from,
             const ParticleArrays& to) {
  for_each(device, "sort particles", from.visible, Scatter{cells, places, from, to});
}

}  // namespace perdure::engine::transfers
