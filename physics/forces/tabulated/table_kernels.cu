#include "physics/forces/tabulated/table_kernels.hpp"

#include <perdure/kernel.hpp>

PERDURE_PAIR(perdure::engine::tables::PairKernel)
PERDURE_BOND(perdure::engine::tables::BondKernel)
PERDURE_ANGLE(perdure::engine::tables::AngleKernel)
