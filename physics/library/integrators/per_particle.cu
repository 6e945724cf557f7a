#include "physics/library/integrators/active_brownian.hpp"
#include "physics/library/integrators/brownian.hpp"
#include "physics/library/integrators/capped.hpp"
#include "physics/library/integrators/driven.hpp"
#include "physics/library/integrators/langevin.hpp"
#include "physics/library/integrators/nve.hpp"

PERDURE_INTEGRATOR(perdure::library::ConstantEnergy)
PERDURE_INTEGRATOR(perdure::library::Langevin)
PERDURE_INTEGRATOR(perdure::library::Brownian)
PERDURE_INTEGRATOR(perdure::library::ActiveBrownian)
PERDURE_INTEGRATOR(perdure::library::Capped)
PERDURE_INTEGRATOR(perdure::library::Driven)
