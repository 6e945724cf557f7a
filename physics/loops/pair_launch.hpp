#pragma once

#include <cstdint>

#include "physics/api/body.hpp"
#include "physics/loops/pair_switch.hpp"
#include "physics/neighbors/bonded_partners.hpp"

namespace perdure::engine {

// A particle's share of the virial's diagonal and of the energy, in quanta, and the bits of the largest
// contribution to each.
struct PressureSums {
  std::int64_t quanta[4];
  std::uint32_t largest_bits[2];
};

// What the loop of a pair force is given, beside its ForceJob.
struct PairLaunch {
  // The sizes of the forces, from which PairRounding chooses a quantum. Only neighbours that exert a force
  // count.
  struct Statistics {
    // These three are over a sample of the particles. `bounds` is a histogram, by binary exponent, of the sum
    // of |force| / r times the longest cutoff. The others add up the count of neighbours, and its square.
    std::uint32_t bounds[256];
    std::int64_t pairs, pairs2;
    // How many particles have a neighbour within `near_steps` times the resolution of 32-bit positions, and
    // within 1/128 of that distance.
    std::uint32_t near, very_near;

    // A Lennard-Jones force changes by 1e-5 when the distance does by 1e-6.
    static constexpr Real near_steps = 0x1p21f;
  };

  NeighborView list;
  std::uint32_t types = 1;
  bool has_one_entry = true;  // all pairs of types have the same parameters
  Real longest_cutoff = 0, inverse_cutoff = 0;
  Shift shift = Shift::none;
  PairSwitch switching;  // it is applied after the weight
  bool tilted = false;
  bool piecewise = false;  // a table has breaks
  bool weighted = false;   // whether entries carry a bond distance
  Real weights[4]{1, 1, 1, 1};
  bool follows_own_pass = false;  // it reads what the launch before it wrote
  bool is_sparse = false;         // most entries lie beyond the cutoff
  bool takes_whole_rows = false;  // on the CPU, if it can: see LoopChoice
  int lanes_log2 = 0;             // GPU threads that share a particle

  // A GPU's launch may take only the particles that have ghosts for neighbours, or only the others.
  const std::uint32_t* borders = nullptr;  // if so: 1 for each NeighborView::group with any of the former
  std::uint32_t takes_border = 0;

  // How contributions are rounded: see PairTotals and PairRounding.
  Real force_scale = 1, energy_scale = 1;  // of the first pass
  Real bound_min = 0;                // a particle whose force is bounded by fewer quanta takes a finer one
  std::uint32_t few_quanta = 0;      // and so does one whose total is as small as this
  Real magnitude_start = 0;          // see PairTotals::Magnitudes
  bool reads_fine_bits = false;      // all 53 bits of the positions, for pairs too near for 32
  Statistics* statistics = nullptr;  // in a measured step only
  std::uint32_t sample_interval = 1;

  // For the CPU's sums: 16 bytes for each particle, and a PressureSums if a stage has a barostat.
  void* scratch = nullptr;
  PressureSums* pressure_sums = nullptr;

  // If the list has tiles, a launch is either the first pass or the rest.
  struct Tiles {
    bool is_first_pass = false;
    bool is_short_ranged = false;         // beside the force that sets the list's radius
    std::int64_t* totals = nullptr;       // two words for each particle; zero between steps
    const Vec3d* later_forces = nullptr;  // any mesh's, which are added after those of the pairs
    // For a particle that must find all its neighbours, since the list has each pair only once.
    Cells cells;
    BondedPartners bonded;
  } tiles;

  // No tilt, force shift, switch or breaks, which cost a loop more for every pair.
  HD bool is_simple() const { return !tilted && !piecewise && shift != Shift::force && !switching.is_on(); }
  // Whether no 32-bit sum can overflow, given a particle's sum of |force| / r in quanta. False for NaN.
  HD bool fits_32_bits(Real magnitude) const { return magnitude * longest_cutoff < 0.99f * 0x1p31f; }
};

}  // namespace perdure::engine
