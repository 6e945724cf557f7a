#include "physics/formula/kernels.hpp"

PERDURE_PAIR(perdure::formula::PairKernel)
PERDURE_BOND(perdure::formula::BondKernel)
PERDURE_ANGLE(perdure::formula::AngleKernel)
PERDURE_EXTERNAL(perdure::formula::ExternalKernel)
