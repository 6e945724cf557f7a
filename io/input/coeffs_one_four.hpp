#pragma once

// The pairs that LAMMPS's CHARMM dihedrals bring: one between the ends of each, times its weight.

#include "io/input/coeffs_rows.hpp"

namespace perdure::engine::lammps {

// What the pairs of one type share.
struct OneFourType {
  std::uint32_t dihedral, first, second;  // types
  double charge_product;

  auto operator<=>(const OneFourType&) const = default;
};

struct OneFourPairs {
  Terms terms;
  std::vector<OneFourType> types;
};

inline bool brings_pairs(const TakenCoeffs& taken) {
  return taken.style->family == dihedral_style && taken.style->is_charmm();
}

OneFourPairs one_four_pairs(const std::vector<TakenCoeffs>& all, const CoeffsSource& source);

// The `params` of lj_coulomb for the pairs that these dihedrals bring, which may be none.
Draft one_four_params(const TakenCoeffs& dihedrals, const OneFourPairs& pairs,
                      const std::vector<TakenCoeffs>& all);

}  // namespace perdure::engine::lammps
