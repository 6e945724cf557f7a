#include "physics/forces/force.hpp"

#include "physics/forces/force_survey.hpp"
#include "physics/forces/site_force.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

std::unique_ptr<Force> make_of_family(const ForceInputs& inputs) {
  switch (inputs.type.family) {
    case Family::pair: return make_pair_force(inputs);
    case Family::bond:
    case Family::angle:
    case Family::dihedral:
    case Family::improper:
    case Family::crossterm: return make_term_force(inputs);
    case Family::external: return make_external_force(inputs);
    case Family::site: return make_site_force(inputs);
    case Family::integrator:
    case Family::analysis: break;
  }
  fail_check("the kernel is a force", __FILE__, __LINE__);
}

}  // namespace

std::unique_ptr<Force> make_force(const ForceInputs& inputs) {
  std::unique_ptr<Force> force = make_of_family(inputs);
  // Any survey calls the kernel on the host, which refuses an energy that would get a wrong force.
  const auto& pair = inputs.type.pair;
  if (!inputs.type.is_built_in() && pair.evaluate != nullptr && pair.ewald == nullptr && !pair.gathers)
    holds_in_a_stage(*force, inputs.model, inputs.system, &ForceSurvey::reads_masses);
  return force;
}

}  // namespace perdure::engine
