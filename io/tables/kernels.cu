#include "io/tables/kernels.hpp"

PERDURE_PAIR(perdure::tables::PairKernel)
PERDURE_BOND(perdure::tables::BondKernel)
PERDURE_ANGLE(perdure::tables::AngleKernel)
