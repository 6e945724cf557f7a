#include "physics/library/pairs/cosine_core.hpp"
#include "physics/library/pairs/dpd.hpp"
#include "physics/library/pairs/gaussian.hpp"
#include "physics/library/pairs/harmonic_core.hpp"

PERDURE_PAIR(perdure::library::Gaussian)
PERDURE_PAIR(perdure::library::HarmonicCore)
PERDURE_PAIR(perdure::library::CosineCore)
PERDURE_PAIR(perdure::library::Dpd)
