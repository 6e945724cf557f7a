#pragma once

#include "tools/engine/report/run_outline.hpp"
#include "tools/engine/report/sweep_sets.hpp"

namespace perdure {

// The means of the finished points against each parameter.
Html means_section(Page& page, const SweepSets& sweep, const UnitNames& units);

}  // namespace perdure
