#include "physics/library/bonded/charmm_dihedral.hpp"
#include "physics/library/bonded/impropers.hpp"
#include "physics/library/bonded/lj_coulomb.hpp"
#include "physics/library/bonded/polynomial_dihedrals.hpp"
#include "physics/library/bonded/urey_bradley.hpp"
#include "physics/library/bonded/wca_bond.hpp"

PERDURE_BOND(perdure::library::UreyBradley)
PERDURE_BOND(perdure::library::WcaBond)
PERDURE_BOND(perdure::library::LennardJonesCoulomb)
PERDURE_DIHEDRAL(perdure::library::OplsDihedral)
PERDURE_DIHEDRAL(perdure::library::RbDihedral)
PERDURE_DIHEDRAL(perdure::library::CharmmDihedral)
PERDURE_IMPROPER(perdure::library::HarmonicImproper)
PERDURE_IMPROPER(perdure::library::PeriodicImproper)
