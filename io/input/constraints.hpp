#pragma once

#include "physics/system/configuration.hpp"
#include "runtime/settings/setting.hpp"

// The keys `constraints` and `virtual_sites` of the [system] table. They add to what the system's file has.
namespace perdure::engine {

// Before masses are looked for. The new sites get a mass meanwhile, so that none is asked for.
void add_virtual_sites(Configuration& system, const Setting& table);

// After that. It adds the constraints, and gives all sites their places and the mass 0.
void finish_constraints(Configuration& system, const Setting& table);

}  // namespace perdure::engine
