#include "physics/library/pairs/coulomb_dsf.hpp"
#include "physics/library/pairs/polydisperse.hpp"

PERDURE_PAIR(perdure::library::Coulomb)
PERDURE_PAIR(perdure::library::CoulombDsf)
PERDURE_PAIR(perdure::library::PolydisperseLennardJones)
PERDURE_PAIR(perdure::library::PolydisperseHarmonicCore)
