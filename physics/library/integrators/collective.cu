#include "physics/library/integrators/bussi.hpp"
#include "physics/library/integrators/cell_rescaling.hpp"
#include "physics/library/integrators/fire.hpp"
#include "physics/library/integrators/nose_hoover.hpp"
#include "physics/library/integrators/npt.hpp"

PERDURE_INTEGRATOR(perdure::library::Bussi)
PERDURE_INTEGRATOR(perdure::library::NoseHoover)
PERDURE_INTEGRATOR(perdure::library::ConstantPressure)
PERDURE_INTEGRATOR(perdure::library::CellRescaling)
PERDURE_INTEGRATOR(perdure::library::Fire)
