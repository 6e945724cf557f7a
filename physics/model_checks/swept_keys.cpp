#include "physics/model_checks/swept_keys.hpp"

#include <algorithm>

#include "physics/forces/force_field.hpp"
#include "physics/forces/force_survey.hpp"

namespace perdure::engine {
namespace {

bool all_integrators(std::span<const StageSpec> stages, const std::function<bool(const KernelType&)>& test) {
  return std::ranges::all_of(stages, [&](const StageSpec& stage) {
    return std::ranges::all_of(stage.integrators,
                               [&](const Setting& one) { return test(find_integrator(one)); });
  });
}

bool has_no_inertia(const KernelType& type) { return type.integrator.is_overdamped; }
bool drops_velocities(const KernelType& type) {
  return has_no_inertia(type) || type.integrator.stage_is_done != nullptr;
}
bool feels_a_torque(ForceSurvey& survey) { return std::ranges::count(survey.turned_types(), true) > 0; }

}  // namespace

std::string why_sweeping_has_no_effect(const std::vector<std::string>& key, const Model& model,
                                       const std::function<Snapshot()>& make_system) {
  if (model.allows_unused_keys || model.stages.empty()) return "";
  // A user's integrator may read anything.
  if (!all_integrators(model.stages, &KernelType::is_built_in)) return "";
  const auto no_force = [&](const std::function<bool(ForceSurvey&)>& test) {
    const Snapshot state = make_system();
    const SystemView system(state);
    StateRegistry unallocated;
    DefaultKeys unused;
    const ForceField field(unallocated, model, system, unused);
    return std::ranges::none_of(
        field.forces(), [&](const auto& force) { return holds_in_a_stage(*force, model, system, test); });
  };
  const bool is_of_type = key.size() == 4 && key[0] == "system" && key[1] == "types";
  if (is_of_type && key[3] == "diameter" && no_force(&ForceSurvey::reads_diameters))
    return "no force reads diameters";
  if (is_of_type && key[3] == "charge" && no_force(&ForceSurvey::reads_charges))
    return "no force reads charges";
  if (is_of_type && key[3] == "mass" && all_integrators(model.stages, has_no_inertia) &&
      no_force(&ForceSurvey::reads_masses))
    return "overdamped motion does not depend on masses";
  if (key[0] == "stage" && key.back() == "rotational_friction" && no_force(feels_a_torque))
    return "no force exerts torques";
  const StageSpec& first = model.stages.front();
  if (key == std::vector<std::string>{"system", "temperature"} && first.steps > 0 &&
      std::ranges::none_of(first.integrators,
                           [](const Setting& one) { return one.find("group").has_value(); }) &&
      all_integrators({&first, 1}, drops_velocities))
    return "the first stage discards the velocities";
  return "";
}

}  // namespace perdure::engine
