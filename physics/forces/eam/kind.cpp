#include "physics/forces/eam/kind.hpp"

#include "physics/forces/eam/force.hpp"
#include "physics/forces/tabulated/potential_reader.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::eam {
namespace {

void check_model(const ForceInputs& inputs) {
  check_keys(inputs.spec.settings, inputs.system.type_names());
  for (const StageSpec& stage : inputs.model.stages) {
    if (const auto changes = stage_override(stage, inputs.spec))
      changes->refuse(
          "a stage can only switch an EAM force on or off; for another potential, add a second force");
  }
  if (inputs.model.units.is_reduced())
    inputs.spec.settings.at("kind").refuse(
        R"(EAM files are in electronvolts and Angstrom; say units = "metal", "real" or "md")");
}

void scale_lengths(Potential& potential, double factor) {
  potential.cutoff *= factor;
  for (UniformSamples& density : potential.density) density.spacing *= factor;
  for (UniformSamples& r_times_phi : potential.r_times_phi) {
    r_times_phi.spacing *= factor;
    for (double& value : r_times_phi.values) value *= factor;
  }
}

std::unique_ptr<Force> load(const ForceInputs& inputs) {
  check_model(inputs);
  const PotentialReader* reader = inputs.model.potential_reader;
  PERDURE_CHECK(reader != nullptr);
  Potential potential = reader->read_eam(inputs.spec.settings, inputs.system.type_names());
  scale_lengths(potential, inputs.model.units.angstrom());
  return make_force(inputs, potential);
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

void check_keys(const Setting& force, const std::vector<std::string>& types) {
  std::vector<std::string> keys = common_force_keys();
  keys.insert(keys.end(), {"file", "element", "extrapolate", "params"});
  force.allow_only(keys);
  const Setting params = force.find("params").value_or(Setting());
  params.allow_only(types);
  for (const Setting& table : params.entries()) table.allow_only({"file", "element"});
}

}  // namespace perdure::engine::eam
