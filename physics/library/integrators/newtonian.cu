#include "physics/library/integrators/langevin.hpp"
#include "physics/library/integrators/nve.hpp"

PERDURE_INTEGRATOR(perdure::library::VelocityVerlet)
PERDURE_INTEGRATOR(perdure::library::Langevin)
