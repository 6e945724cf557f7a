#pragma once

#include "tools/report/run_outline.hpp"
#include "tools/report/sweep_sets.hpp"

namespace perdure::engine {

// The means of the finished points against each parameter.
Html means_section(Page& page, const SweepSets& sweep, const UnitNames& units);

}  // namespace perdure::engine
