#pragma once

// The loops that sum exp(i k.r) over the particles, for the structure factor.

#include "physics/analysis/members.hpp"
#include "physics/analysis/wave_vectors.hpp"
#include "runtime/device/atomics.hpp"
#include "runtime/exact/trigonometry.hpp"

namespace perdure::engine {

// The sum of exp(i k.r) over a species, in fixed point.
struct Amplitude {
  static constexpr float quanta_in_one = 0x1p23f;
  static constexpr std::uint32_t terms_in_32_bits = 128;
  std::int64_t real, imaginary;
};

// A range of members of one species, which one thread sums for one wave vector.
struct Chunk {
  std::uint32_t begin, end, species;
};

// The members' positions as fixed-point fractions of the box, in an array for each axis.
struct Coordinates {
  std::uint32_t *x, *y, *z;
};

struct GatherPositions {
  static constexpr auto name = "structure factor: gather";
  ParticleArrays particles;
  Members members;
  Coordinates to;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t place = members.place_of(particles, slot);
    if (place == Members::outside) return;
    const PositionType position = particles.positions[slot];
    to.x[place] = position.x;
    to.y[place] = position.y;
    to.z[place] = position.z;
  }
};

// The lanes of a warp take different vectors and read the same particles.
struct SumWaves {
  static constexpr auto name = "structure factor: sum waves";
  Coordinates at;
  const Chunk* chunks;
  const Waves* waves;
  std::uint32_t vectors;
  Amplitude* amplitudes;  // [species][vector]

  HD void operator()(std::uint32_t i) const {
    const std::uint32_t vector = i % vectors;
    if (waves[vector] == Waves{}) return;
    const Vector3<std::uint32_t> n = waves[vector].as<std::uint32_t>();
    const Chunk chunk = chunks[i / vectors];
    std::int64_t real = 0, imaginary = 0;
    for (std::size_t begin = chunk.begin; begin < chunk.end; begin += Amplitude::terms_in_32_bits) {
      const std::size_t end = math::min<std::size_t>(begin + Amplitude::terms_in_32_bits, chunk.end);
      std::int32_t cosines = 0, sines = 0;
#ifndef __CUDA_ARCH__
#pragma omp simd reduction(+ : cosines, sines)
#endif
      for (std::size_t place = begin; place < end; ++place) {
        // Whole turns drop out as the integers wrap round, so the phase is exact at any k.
        const auto phase =
            static_cast<std::int32_t>(n.x * at.x[place] + n.y * at.y[place] + n.z * at.z[place]);
        const float angle = static_cast<float>(phase) * static_cast<float>(0x1p-31 * math::pi);
        cosines += round32(math::cos(angle) * Amplitude::quanta_in_one);
        sines += round32(math::sin(angle) * Amplitude::quanta_in_one);
      }
      real += cosines;
      imaginary += sines;
    }
    Amplitude& sum = amplitudes[std::size_t{chunk.species} * vectors + vector];
    atomic_add(&sum.real, real);
    atomic_add(&sum.imaginary, imaginary);
  }
};

// A shell's totals are, over its vectors, Re(a b*) for each pair of species, then |k|, then 1.
// There is a thread for each shell and each ordered pair.
struct AddShell {
  static constexpr auto name = "structure factor: add";
  Box box;
  Members members;
  const Waves* waves;
  std::uint32_t vectors, vectors_in_shell;
  const Amplitude* amplitudes;
  double* totals;

  HD void operator()(std::uint32_t i) const {
    const std::uint32_t a = i % members.species, b = i / members.species % members.species;
    const std::uint32_t shell = i / members.species / members.species, first = shell * vectors_in_shell;
    if (a > b) return;
    double product = 0, lengths = 0, count = 0;
    for (std::uint32_t v = first; v < first + vectors_in_shell && !(waves[v] == Waves{}); ++v) {
      const Amplitude one = amplitudes[std::size_t{a} * vectors + v];
      const Amplitude other = amplitudes[std::size_t{b} * vectors + v];
      product += static_cast<double>(one.real) * static_cast<double>(other.real) +
                 static_cast<double>(one.imaginary) * static_cast<double>(other.imaginary);
      if (b == 0) lengths += wave_number(box, waves[v]);
      count += 1;
    }
    double* row = totals + std::size_t{shell} * (members.pairs() + 2);
    row[Members::pair_of(a, b)] += product / (Amplitude::quanta_in_one * Amplitude::quanta_in_one);
    if (b != 0) return;
    row[members.pairs()] += lengths;
    row[members.pairs() + 1] += count;
  }
};

}  // namespace perdure::engine
