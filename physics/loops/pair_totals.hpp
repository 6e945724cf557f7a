#pragma once

#include <type_traits>

#include "physics/loops/force_job.hpp"

// How a particle's pair contributions add up. Each is rounded to a whole number of quanta, so that their
// order does not matter. The first pass has one quantum for all particles. A particle for which that is too
// coarse or too fine adds up again with a quantum of its own, chosen from values that do not depend on the
// order either.
namespace perdure::engine {

// What a pair loop sums beside the forces. All give the same forces, and the last two the same pressure.
enum class Measure {
  nothing,
  pressure,   // the energy and the virial's diagonal
  everything  // also the rest of the virial and the statistics. It alone reads fine positions
};

// One pass over a particle's neighbours.
struct PairTotals {
  // A scale is the number of quanta in one unit, and a power of two.
  static constexpr Real scale_min = 0x1p-90f, scale_max = 0x1p100f;
  // In quanta. It leaves 64 bits room for 2^15 such contributions.
  static constexpr Real contribution_max = 0x1p48f;

  template <int parts>
  struct Sum {
    std::int64_t quanta[parts]{};
    std::uint32_t largest_bits = 0;  // of any part of any contribution; as an integer, NaN is the largest

    // Returns the size of the largest part. Without `checks_range`, the sum is of use only if `fits`.
    template <bool checks_range = true>
    HD Real add(const Real (&values)[parts], Real scale) {
      std::uint32_t bits = 0;
      for (const Real value : values) bits = math::max(bits, math::bit_cast<std::uint32_t>(math::abs(value)));
      largest_bits = math::max(largest_bits, bits);
      const Real size = math::bit_cast<Real>(bits);
      if (!checks_range || size * scale < contribution_max) {
        for (int k = 0; k < parts; ++k) quanta[k] = wrapping_add(quanta[k], round64(scale * values[k]));
      }
      return size;
    }

    HD Real largest() const { return math::bit_cast<Real>(largest_bits); }
    HD bool is_finite() const { return math::is_finite(largest()); }
    HD Vec3d vector(Real scale) const {
      return double{math::reciprocal(scale)} * Quanta3{quanta[0], quanta[1], quanta[2]}.as<double>();
    }

    // Whether the largest contribution has 20 bits, and is in range.
    HD bool fits(Real scale) const {
      const Real size = largest() * scale;
      return largest_bits == 0 || (size >= 0x1p20f && size < contribution_max);
    }
    // The same scale if that is so, and otherwise one that gives it 40.
    HD Real fitting(Real scale) const {
      return fits(scale) || !is_finite() ? scale : scale_for(largest(), 0x1p40f);
    }
  };

  Sum<3> force, torque;
  Sum<3> virial, shear;  // the diagonal, and the rest
  Sum<1> energy;
  Real magnitude = 0;  // the sum of |force| / r, in quanta: see Magnitudes

  // For the statistics, in a measured step.
  std::uint32_t pairs = 0;
  Real nearest2 = 0x1p127f;

  HD static Real bounded(Real scale) { return math::min(math::max(scale, scale_min), scale_max); }
  // The scale at which `size` is between `quanta` and twice as many.
  HD static Real scale_for(Real size, Real quanta) {
    return bounded(quanta / power_of_two_below(math::max(size, 0x1p-126f)));
  }

  // Whether each component of a total force is within `few` quanta of zero, a power of two. The magnitude
  // alone could hide that, since it divides by r, and so is too large where neighbours are much nearer than
  // the cutoff.
  template <class Integer>
  HD static bool has_too_few_bits(Integer x, Integer y, Integer z, std::uint32_t few) {
    const auto moved = [few](Integer part) { return static_cast<std::make_unsigned_t<Integer>>(part) + few; };
    return (moved(x) | moved(y) | moved(z)) < 2 * few;
  }

  // These add up to zero over all particles, after the first pass.
  HD std::uint32_t checksum() const {
    const auto low = [this](int axis) { return static_cast<std::uint32_t>(force.quanta[axis]); };
    return low(0) + 0x9E3779B1U * low(1) + 0x85EBCA6BU * low(2);
  }

  // An upper bound on a sum of magnitudes, which costs one float addition a term and does not depend on their
  // order. The sum starts at a power of two, so each term is rounded up to a multiple of its last bit. That
  // holds until the sum has doubled.
  class Magnitudes {
   public:
    HD explicit Magnitudes(Real start) : start_(start), sum_(start) {}

    HD void add(Real value) {
#ifdef __CUDA_ARCH__
      sum_ = __fadd_ru(sum_, math::abs(value));
#else
      const Real size = math::abs(value), nearest = (size + start_) - start_;
      sum_ += nearest < size ? nearest + last_bit(start_) : nearest;
#endif
    }
    HD Real total() const { return sum_ - start_; }

    // The same terms as integers, for the CPU's vectors. One that does not fit counts as `start`.
    HD static Real last_bit(Real start) { return 0x1p-23f * start; }
    HD static std::uint32_t in_last_bits(Real value, Real start) {
      const Real size = math::abs(value), sum = size + start;
      const std::uint32_t nearest = math::bit_cast<std::uint32_t>(sum) - math::bit_cast<std::uint32_t>(start);
      return math::min(nearest + (sum - start < size ? 1 : 0), 1U << 23);
    }
    HD static Real of_last_bits(std::uint32_t sum, Real start) {
      return static_cast<Real>(static_cast<std::int32_t>(sum)) * last_bit(start);
    }

   private:
    Real start_, sum_;
  };

  // The scales of one particle's sums.
  struct Scales {
    Real force, torque, virial, shear, energy;

    HD explicit Scales(const PairLaunch& launch)
        : force(launch.force_scale),
          torque(launch.energy_scale),
          virial(launch.energy_scale),
          shear(launch.energy_scale),
          energy(launch.energy_scale) {}

    // Fits the scales to the totals. Returns whether any changed, so that the particle needs another pass.
    template <bool has_torque, Measure measure>
    HD bool refine(const PairLaunch& launch, const PairTotals& totals) {
      bool has_changed = false;
      const auto set = [&](Real& scale, Real next) {
        has_changed |= next != scale;
        scale = next;
      };
      set(force, next_for_force(launch, totals));
      if constexpr (has_torque) set(torque, totals.torque.fitting(torque));
      if constexpr (measure != Measure::nothing) {
        set(virial, totals.virial.fitting(virial));
        set(energy, totals.energy.fitting(energy));
      }
      if constexpr (measure == Measure::everything) set(shear, totals.shear.fitting(shear));
      return has_changed;
    }

   private:
    // Both loops must choose alike, and only the 64-bit one knows the largest contribution. So that is used
    // only where 32 bits overflow.
    HD Real next_for_force(const PairLaunch& launch, const PairTotals& totals) const {
      if (!launch.fits_32_bits(totals.magnitude)) return totals.force.fitting(force);
      if (totals.magnitude == 0) return force;
      const Real bound = totals.magnitude * launch.longest_cutoff;
      if (bound < launch.bound_min) return bounded(force * scale_for(bound, 0x1p29f));
      return has_too_few_bits(totals.force.quanta[0], totals.force.quanta[1], totals.force.quanta[2],
                              launch.few_quanta)
                 ? bounded(force * 0x1p12f)
                 : force;
    }
  };
};

// The usual case in 32-bit integers, which gives the same totals as long as the magnitude fits.
struct Int32Totals {
  std::uint32_t x = 0, y = 0, z = 0;
  Real magnitude = 0;
  // With Measure::pressure.
  PairTotals::Sum<3> virial;
  PairTotals::Sum<1> energy;

  // Whether they are exact, and Scales::refine would change nothing. It has no branch, since it is on the
  // critical path of a step.
  template <Measure measure>
  HD bool is_final(const PairLaunch& launch) const {
    const bool is_fine = magnitude * launch.longest_cutoff >= launch.bound_min;
    const bool has_force = (magnitude == 0) | (launch.fits_32_bits(magnitude) & is_fine &
                                               !PairTotals::has_too_few_bits(x, y, z, launch.few_quanta));
    return has_force & has_pressure<measure>(launch);
  }
  // Whether they are those of a first pass in 64 bits.
  template <Measure measure>
  HD bool is_exact(const PairLaunch& launch) const {
    return launch.fits_32_bits(magnitude) & has_pressure<measure>(launch);
  }
  template <Measure measure>
  HD bool has_pressure(const PairLaunch& launch) const {
    return measure == Measure::nothing ||
           (virial.fits(launch.energy_scale) && energy.fits(launch.energy_scale));
  }
  HD Vec3d force(Real scale) const {
    return double{math::reciprocal(scale)} * Vector3<std::uint32_t>{x, y, z}.as<std::int32_t>().as<double>();
  }
  HD PairTotals as_int64() const {
    const auto int64 = [](std::uint32_t sum) -> std::int64_t { return static_cast<std::int32_t>(sum); };
    return {.force = {{int64(x), int64(y), int64(z)}},
            .virial = virial,
            .energy = energy,
            .magnitude = magnitude};
  }
};

}  // namespace perdure::engine
