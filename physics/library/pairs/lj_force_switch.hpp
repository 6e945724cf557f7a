#pragma once

#include "physics/library/pairs/lj.hpp"

namespace perdure::library {

// Lennard-Jones, whose force falls smoothly to zero between inner_cutoff and the cutoff. Within inner_cutoff
// only the energy differs from the plain potential's, by a constant.
struct LennardJonesForceSwitch {
  static constexpr auto name = "lj_force_switch";
  static constexpr auto summary = "lj, with its force switched off between inner_cutoff and the cutoff";
  static constexpr bool goes_with_ewald = true;

  enum Form { charmm, gromacs };

  LennardJones plain;
  Real inner_cutoff;
  int form;
  Real inner2, inner_shift;
  Real repulsion, attraction, s3_at_cutoff;  // CHARMM's
  Real inverse_width, third, fourth;         // GROMACS's

  void parameters(auto& p) {
    plain.parameters(p);
    p("inner_cutoff", inner_cutoff, positive).mixed(Mix::as_length).about("where the switch begins");
    p.choice("form", form, {"charmm", "gromacs"}).default_to(charmm).about("whose switch it is");
  }

  void load(KernelSetup& setup) const {
    if (setup.context.cutoff > 0 && inner_cutoff >= static_cast<Real>(setup.context.cutoff))
      setup.owner.refuse(setup.subject + " needs an inner_cutoff below the cutoff");
    if (const auto tail = setup.find("tail_correction"); tail && tail->boolean())
      tail->refuse("this potential ends at its cutoff, so it has no tail to correct for");
  }

  // A ramp may take inner_cutoff to the cutoff, which leaves a shifted potential.
  void prepare(const Context& context) {
    const double inner = math::min(double{inner_cutoff}, context.cutoff * (1 - 1e-6));
    inner2 = static_cast<Real>(inner * inner);
    form == charmm ? prepare_charmm(inner, context.cutoff) : prepare_gromacs(inner, context.cutoff);
  }

  // Steinbach and Brooks (1994): each power r^-2n becomes a multiple of (r^-n - cutoff^-n)^2.
  void prepare_charmm(double inner, double cutoff) {
    const double strength = 4.0 * plain.epsilon, ratio3 = math::powi(inner / cutoff, 3);
    const double s3 = math::powi(plain.sigma / cutoff, 3), mean6 = s3 * s3 / ratio3;
    s3_at_cutoff = static_cast<Real>(s3);
    repulsion = static_cast<Real>(strength / (1 - ratio3 * ratio3));
    attraction = static_cast<Real>(strength / (1 - ratio3));
    inner_shift = static_cast<Real>(strength * mean6 * (mean6 - 1));
  }

  // The energy gains third t^3 + fourth t^4, with t from 0 to 1, so that the force and its slope end at zero.
  void prepare_gromacs(double inner, double cutoff) {
    const double s6 = math::powi(plain.sigma / cutoff, 6), strength = 4.0 * plain.epsilon * s6;
    const double share = (cutoff - inner) / cutoff;
    const double slope = strength * (6 - 12 * s6) * share,
                 curvature = strength * (156 * s6 - 42) * share * share;
    const double cubic = curvature / 3 - slope, quartic = slope / 2 - curvature / 4;
    inverse_width = static_cast<Real>(1 / (cutoff - inner));
    third = static_cast<Real>(cubic), fourth = static_cast<Real>(quartic);
    inner_shift = static_cast<Real>(strength * (s6 - 1) + cubic + quartic);
  }

  HD PairTerm operator()(Real r2) const {
    const PairTerm lj = plain(r2);
    const Real r = math::sqrt(r2), inverse_r = math::reciprocal(r);

    const Real s = plain.sigma * inverse_r, s3 = s * s * s, s6 = s3 * s3;
    const Real gap3 = s3 - s3_at_cutoff, gap6 = gap3 * (s3 + s3_at_cutoff);
    const Real charmm_energy = repulsion * gap6 * gap6 - attraction * gap3 * gap3;
    const Real charmm_force =
        (12 * repulsion * gap6 * s6 - 6 * attraction * gap3 * s3) * (inverse_r * inverse_r);

    const bool is_outer = r2 > inner2, is_charmm = is_outer & (form == charmm);
    const Real t = is_outer ? (r - inner_cutoff) * inverse_width : 0;
    const Real energy = lj.energy - inner_shift + t * t * t * math::fma(fourth, t, third);
    const Real force =
        lj.force_over_r - t * t * math::fma(4 * fourth, t, 3 * third) * inverse_width * inverse_r;
    return {.energy = is_charmm ? charmm_energy : energy, .force_over_r = is_charmm ? charmm_force : force};
  }
};

}  // namespace perdure::library
