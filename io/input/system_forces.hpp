#pragma once

// The forces that come with a system, which Configuration::force_field holds as TOML.

#include "physics/system/configuration.hpp"
#include "physics/system/model.hpp"

namespace perdure::engine {

// The config's model, with the system's forces before its own.
Model with_system_forces(Model model, const Snapshot& state);

// Applies the table system.forces: for a force's name, false or the keys that are to differ.
void change_system_forces(Configuration& system, const Setting& changes);

// A data file's Coeffs are only parameters of the config's forces, and do not count.
bool brings_forces(const Configuration& system);

// For a frame without image counts.
void refuse_unwrapped_forces(const Configuration& system, const Setting& file);

// Fits them to a system that has just been replicated.
void replicate_system_forces(Configuration& system, Vector3<std::int32_t> copies, const Setting& cause);

}  // namespace perdure::engine
