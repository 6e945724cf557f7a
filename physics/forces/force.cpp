#include "physics/forces/force.hpp"

#include "physics/forces/kernel_force.hpp"

namespace perdure {

Force::Force(const ForceSite& site) : type_(site.type), spec_(site.spec) {
  for (const StageSpec& stage : site.model.stages) active_.push_back(stage.activates(spec_));
}

std::unique_ptr<Force> make_force(const ForceSite& site) {
  if (site.type.make_force != nullptr) return site.type.make_force(site);
  if (site.type.family == Family::pair) return make_pair_force(site);
  return site.type.family == Family::external ? make_external_force(site) : make_term_force(site);
}

std::vector<std::string> common_force_keys() { return {"kind", "name", "on", "active"}; }

std::optional<Setting> stage_override(const StageSpec& stage, const ForceSpec& force) {
  const std::optional<Setting> said = stage.forces.find(force.name);
  return said && said->kind() == Setting::Kind::table ? said : std::nullopt;
}

}  // namespace perdure
