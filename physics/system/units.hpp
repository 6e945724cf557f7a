#pragma once

namespace perdure {

// The constants of a unit system, with the values that LAMMPS uses, or for `md` OpenMM.
struct Units {
  const char* name;
  double boltzmann;         // energy per temperature
  double mv2_to_energy;     // energy per mass velocity^2
  double pressure_factor;   // pressure per energy / volume
  double coulomb_constant;  // energy length per charge^2

  constexpr bool is_reduced() const;
  // Their sizes in these units, or 1 in reduced units.
  constexpr double angstrom() const;
  constexpr double electronvolt() const;
};

namespace engine {

inline constexpr Units reduced_units{"reduced", 1, 1, 1, 1};
inline constexpr Units real_units{"real", 0.0019872067, 48.88821291 * 48.88821291, 68568.415, 332.06371};
inline constexpr Units metal_units{"metal", 8.617343e-5, 1.0364269e-4, 1.6021765e6, 14.399645};
inline constexpr Units md_units{"md", 0.00831446261815324, 1, 16.605390671738467, 138.935457644};

}  // namespace engine

constexpr bool Units::is_reduced() const {
  return coulomb_constant == engine::reduced_units.coulomb_constant;
}

constexpr double Units::angstrom() const {
  return coulomb_constant == engine::md_units.coulomb_constant ? 0.1 : 1;
}

// Metal units are electronvolts and Angstrom, so the ratio of the Coulomb constants converts from them.
constexpr double Units::electronvolt() const {
  return is_reduced() ? 1 : coulomb_constant / (engine::metal_units.coulomb_constant * angstrom());
}

}  // namespace perdure
