#pragma once

// The section of a sweep's report that plots its results against its parameters.

#include "tools/report/run_outline.hpp"
#include "tools/report/sweep_sets.hpp"

namespace perdure::engine {

// The means of the finished points against each parameter.
Html means_section(Page& page, const SweepSets& sweep, const UnitNames& units);

}  // namespace perdure::engine
