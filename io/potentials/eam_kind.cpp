#include <algorithm>

#include "io/potentials/eam_elements.hpp"
#include "physics/forces/eam/force.hpp"
#include "physics/system/electronvolt.hpp"
#include "runtime/os/failure.hpp"

// From a [[force]] of the kind "eam" to its potential.
namespace perdure::engine::eam {
namespace {

struct Choice {
  const PotentialFile* file;
  std::size_t element;

  bool operator==(const Choice&) const = default;
};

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

Potential only(const std::vector<Choice>& chosen) {
  const Potential& all = chosen.front().file->potential;
  Potential part{.cutoff = all.cutoff};
  for (std::size_t a = 0; a < chosen.size(); ++a) {
    part.embedding.push_back(all.embedding[chosen[a].element]);
    for (const Choice& receiver : chosen)
      part.density.push_back(all.density[chosen[a].element * all.elements() + receiver.element]);
    for (std::size_t b = 0; b <= a; ++b)
      part.r_times_phi.push_back(all.r_times_phi[pair_index(chosen[a].element, chosen[b].element)]);
  }
  return part;
}

Potential potential_of(const std::vector<Choice>& chosen, const Setting& blamed) {
  std::vector<const PotentialFile*> files;
  files.reserve(chosen.size());
  for (const Choice& choice : chosen) files.push_back(choice.file);
  if (std::all_of(files.begin(), files.end(), [](const PotentialFile* file) { return file->is_funcfl(); }))
    return mix_funcfl(files);
  if (std::count(files.begin(), files.end(), files.front()) != std::ssize(files))
    blamed.refuse("only funcfl files can be mixed; a setfl file must serve all types");
  return only(chosen);
}

std::unique_ptr<Force> load(const ForceInputs& inputs) {
  check_model(inputs);
  const Setting& settings = inputs.spec.settings;
  const Elements elements(settings, inputs.system.type_names());
  std::vector<Choice> chosen;
  std::vector<std::size_t> element_of_type;
  for (const TypeElement& element : elements.of_type) {
    const Choice choice{element.file, element.index};
    element_of_type.push_back(std::find(chosen.begin(), chosen.end(), choice) - chosen.begin());
    if (element_of_type.back() == chosen.size()) chosen.push_back(choice);
  }
  return make_force(inputs, potential_of(chosen, settings), element_of_type);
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
