#include "physics/forces/tabulated/formula_kernels.hpp"

#include <perdure/kernel.hpp>

PERDURE_PAIR(perdure::engine::formula::PairKernel)
PERDURE_BOND(perdure::engine::formula::BondKernel)
PERDURE_ANGLE(perdure::engine::formula::AngleKernel)
PERDURE_DIHEDRAL(perdure::engine::formula::DihedralKernel)
PERDURE_EXTERNAL(perdure::engine::formula::ExternalKernel)
