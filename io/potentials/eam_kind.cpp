#include <algorithm>

#include "io/potentials/eam_elements.hpp"
#include "io/potentials/potential_files.hpp"
#include "physics/forces/eam/force.hpp"
#include "physics/system/electronvolt.hpp"
#include "runtime/os/failure.hpp"

// From a [[force]] of the kind "eam" to its potential.
namespace perdure::engine::eam {
namespace {

void check_model(const ForceInputs& inputs) {
  check_keys(inputs.spec.settings, inputs.system.type_names());
  for (const StageSpec& stage : inputs.model.stages) {
    if (const auto changes = stage_override(stage, inputs.spec))
      changes->refuse(
          "a stage can only switch an EAM force on or off; for another potential, add a second force");
  }
  if (is_reduced(inputs.model.units))
    inputs.spec.settings.at("kind").refuse(
        R"(EAM files are in electronvolts and Angstrom; say units = "metal" or "real")");
}

std::unique_ptr<Force> load(const ForceInputs& inputs) {
  check_model(inputs);
  return make_force(inputs, potential_files().read_eam(inputs.spec.settings, inputs.system.type_names()));
}

KernelType description() {
  KernelType type{.name = "eam",
                  .family = Family::pair,
                  .summary = "U = F(sum of rho(r)) for each atom, plus phi(r) for each pair; from a file",
                  .make_force = load};
  Parameters parameters(nullptr);
  parameters.custom("file").about("funcfl, setfl or Finnis-Sinclair");
  parameters.custom("element").about("in a file of several; default: the type's name");
  parameters.custom("extrapolate")
      .about("continue the embedding energy as a straight line beyond its table; default: false");
  type.parameters = parameters.list;
  return type;
}

[[maybe_unused]] const bool registered = register_kernel(description());

}  // namespace
}  // namespace perdure::engine::eam
