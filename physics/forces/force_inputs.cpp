#include "physics/forces/force_inputs.hpp"

namespace perdure::engine {

std::vector<std::string> common_force_keys() { return {"kind", "name", "on", "active"}; }

std::optional<Setting> stage_override(const StageSpec& stage, const ForceSpec& force) {
  const std::optional<Setting> said = stage.forces.find(force.name);
  return said && said->kind() == Setting::Kind::table ? said : std::nullopt;
}

}  // namespace perdure::engine
