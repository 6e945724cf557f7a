#include "physics/particles/transfers.hpp"

#include "runtime/device/atomics.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/exact/noise.hpp"

namespace perdure::transfers {
namespace {

struct CopyRow {
  Copy copy;
  HD void operator()(std::uint32_t i) const {
    const std::size_t row = copy.tags != nullptr     ? copy.tags[i].rank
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
    to[particles.tags[slot].rank] = particles.fine[slot].with(particles.sites[slot]);
  }
};

struct UnpackPosition {
  ParticleArrays particles;
  const FixedPoint::Fractions* from;
  HD void operator()(std::uint32_t rank) const {
    particles.sites[rank] = site_of(from[rank], particles.sites[rank].type);
    particles.fine[rank] = FineBits::of(from[rank]);
  }
};

struct FinishLoading {
  ParticleArrays particles;
  double mv2_to_energy;
  HD void operator()(std::uint32_t rank) const {
    particles.tags[rank].rank = rank;
    particles.motions[rank].inertia = static_cast<Real>(particles.motions[rank].inertia * mv2_to_energy);
    if (particles.slots != nullptr) particles.slots[rank] = rank;
  }
};

struct DrawOrientation {
  Quaternion* orientations;
  std::uint64_t noise_key;
  int dimensions;
  HD void operator()(std::uint32_t rank) const {
    const Noise noise(noise_key, 0, rank);
    const Real w = noise.normal(0);
    Vec3 v = noise.normal3(1);
    if (dimensions == 2) v = {0, 0, v.z};
    const Real length = math::sqrt(w * w + dot(v, v));
    orientations[rank] =
        length > 0 ? Quaternion{w / length, v.x / length, v.y / length, v.z / length} : Quaternion{};
  }
};

struct AddHash {
  ParticleArrays particles;
  std::int64_t* hashes;
  HD void operator()(std::uint32_t slot) const {
    const FixedPoint::Fractions position = particles.fine[slot].with(particles.sites[slot]);
    std::uint64_t hash = scramble(particles.tags[slot].rank + 1);
    for (int axis = 0; axis < 3; ++axis) {
      hash = scramble(scramble(hash ^ position[axis]) ^
                      math::bit_cast<std::uint32_t>(particles.motions[slot].velocity[axis]));
    }
    atomic_add(&hashes[slot % hash_copies], static_cast<std::int64_t>(hash));
  }
};

struct Scatter {
  Grid grid;
  const std::uint32_t* cell_starts;
  std::uint32_t* places;
  ParticleArrays from, to;
  HD void operator()(std::uint32_t slot) const {
    const Site site = from.sites[slot];
    const FineBits fine = from.fine[slot];
    const Motion motion = from.motions[slot];
    const Tag tag = from.tags[slot];
    const std::uint32_t place = places[slot] += cell_starts[grid.cell(site)];
    to.sites[place] = site;
    to.fine[place] = fine;
    to.motions[place] = motion;
    to.tags[place] = tag;
    if (from.slots != nullptr) from.slots[tag.rank] = place;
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

void scatter(Device& device, const Grid& grid, const std::uint32_t* cell_starts, std::uint32_t* places,
             const ParticleArrays& from, const ParticleArrays& to) {
  for_each(device, "sort particles", from.count, Scatter{grid, cell_starts, places, from, to});
}

}  // namespace perdure::transfers
