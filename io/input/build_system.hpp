#pragma once

// Makes the system that a new run starts from.

#include "io/config/config.hpp"
#include "physics/system/configuration.hpp"

namespace perdure::engine {

// Builds or reads the particles of [system], and draws their velocities.
Configuration build_system(const Config& config);

// Configs with the same key and seed build the same system.
std::string system_key(const Config& config);

}  // namespace perdure::engine
