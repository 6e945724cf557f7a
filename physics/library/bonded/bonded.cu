#include "physics/library/bonded/cosine_angle.hpp"
#include "physics/library/bonded/fene.hpp"
#include "physics/library/bonded/harmonic_angle.hpp"
#include "physics/library/bonded/harmonic_bond.hpp"
#include "physics/library/bonded/periodic_dihedral.hpp"

PERDURE_BOND(perdure::library::HarmonicBond)
PERDURE_BOND(perdure::library::Fene)
PERDURE_ANGLE(perdure::library::HarmonicAngle)
PERDURE_ANGLE(perdure::library::CosineAngle)
PERDURE_DIHEDRAL(perdure::library::PeriodicDihedral)
