#pragma once

#include <optional>
#include <string>
#include <vector>

#include "physics/kernels/registry.hpp"
#include "physics/system/model.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/settings/default_keys.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// All that a force is made from. The model and the registry outlive it; the system does not.
struct ForceInputs {
  const KernelType& type;
  const ForceSpec& spec;
  const Model& model;
  const SystemView& system;
  StateRegistry& registry;
  DefaultKeys& defaults;  // receives the keys that the force finds at their default values
};

// The keys that every [[force]] takes.
std::vector<std::string> common_force_keys();

// What a stage's `forces` says of this force, if it is a table of parameters.
std::optional<Setting> stage_override(const StageSpec& stage, const ForceSpec& force);

}  // namespace perdure::engine
