#pragma once

#include "physics/library/pairs/harmonic_core.hpp"
#include "physics/library/pairs/lj.hpp"

namespace perdure::library {

// The base of the kernels whose sigma is the mean of the two particles' diameters.
struct Polydisperse {
  static constexpr bool is_symmetric = true;

  Real epsilon;
  Real largest_diameter;

  HD static Real sigma(const Pair& pair) { return 0.5f * (pair.first.diameter() + pair.second.diameter()); }

  // Notes the largest diameter, and checks that the cutoff allows for it. `reach` is in units of sigma.
  void fit_largest_pair(const KernelSetup& setup, double reach) {
    largest_diameter = static_cast<Real>(setup.largest_diameter);
    const double needed = reach * largest_diameter;
    if (setup.context.cutoff != 0 && setup.context.cutoff < needed * (1 - 1e-6)) {
      setup.find("cutoff")
          .value_or(setup.owner)
          .refuse("the cutoff is too short for the largest particles, which need " + std::to_string(needed) +
                  "; leave it out, and it follows from the diameters");
    }
    if (const auto shift = setup.find("shift"); shift && shift->text() == "force")
      shift->refuse("each pair ends at a distance of its own, so the force cannot be shifted");
  }
};

struct PolydisperseLennardJones : Polydisperse {
  static constexpr auto name = "polydisperse_lj";
  static constexpr auto summary =
      "lj with sigma = (d1 + d2)/2, cut and shifted to zero at relative_cutoff sigma (1.122462 for WCA)";

  Real relative_cutoff;
  Real energy_at_cutoff;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("depth of the well");
    p("relative_cutoff", relative_cutoff, positive)
        .mixed(Mix::as_length)
        .about("in units of the pair's sigma");
  }

  void load(KernelSetup& setup) {
    const auto given = setup.find("relative_cutoff");
    if (given && given->kind() == Setting::Kind::table) given->refuse("cannot be ramped");
    fit_largest_pair(setup, relative_cutoff);
  }
  void prepare() { energy_at_cutoff = LennardJones{epsilon, 1}(relative_cutoff * relative_cutoff).energy; }
  double default_cutoff() const { return double{relative_cutoff} * largest_diameter; }

  HD PairTerm operator()(const Pair& pair) const {
    const Real cutoff = relative_cutoff * sigma(pair);
    if (pair.r2 >= cutoff * cutoff) return {};
    const PairTerm term = LennardJones{epsilon, sigma(pair)}(pair.r2);
    return {term.energy - energy_at_cutoff, term.force_over_r};
  }
};

struct PolydisperseHarmonicCore : Polydisperse {
  static constexpr auto name = "polydisperse_harmonic_core";
  static constexpr auto summary = "U = (epsilon/2) (1 - r/sigma)^2, for r < sigma = (d1 + d2)/2";

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("twice the energy at r = 0");
  }

  void load(KernelSetup& setup) { fit_largest_pair(setup, 1); }
  double default_cutoff() const { return largest_diameter; }

  HD PairTerm operator()(const Pair& pair) const {
    return sigma(pair) > 0 ? HarmonicCore{epsilon, sigma(pair)}(pair.r2) : PairTerm{};
  }
};

}  // namespace perdure::library
