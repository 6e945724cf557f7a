#include <algorithm>
#include <map>

#include "io/eam/eam_file.hpp"
#include "io/text/words.hpp"
#include "physics/eam/force.hpp"
#include "physics/system/electronvolt.hpp"
#include "runtime/failure.hpp"

// From a [[force]] of the kind "eam" to its potential.
namespace perdure::eam {
namespace {

struct Choice {
  const PotentialFile* file;
  std::size_t element;

  bool operator==(const Choice&) const = default;
};

void check_keys(const ForceSite& site) {
  const Setting& settings = site.spec.settings;
  std::vector<std::string> keys = common_force_keys();
  keys.insert(keys.end(), {"file", "element", "params"});
  settings.allow_only(keys);
  const Setting params = settings.find("params").value_or(Setting());
  params.allow_only(site.system.type_names());
  for (const Setting& table : params.entries()) table.allow_only({"file", "element"});
  for (const StageSpec& stage : site.model.stages) {
    if (const auto changes = stage_override(stage, site.spec))
      changes->refuse(
          "a stage can only switch an EAM force on or off; for another potential, add a second force");
  }
  if (is_reduced(site.model.units))
    settings.at("kind").refuse(
        R"(EAM files are in electronvolts and Angstrom; say units = "metal" or "real")");
}

std::size_t element_in(const PotentialFile& file, const KernelSetup& setup, const std::string& type) {
  const std::optional<Setting> given = setup.find("element");
  if (given && file.is_funcfl()) given->refuse("a funcfl file holds one element and no name; leave this out");
  if (given) return given->choice(file.names);
  const auto named = std::find(file.names.begin(), file.names.end(), type);
  if (named != file.names.end()) return named - file.names.begin();
  if (file.names.size() > 1) {
    setup.at("file").refuse(fmt::format("it holds {}; say which the type {} is, as in {}.element = \"{}\"",
                                        printable(comma_list(file.names)), type, setup.subject,
                                        printable(file.names[0])));
  }
  return 0;
}

// LAMMPS takes masses from the potential file, so a system made for it may have none.
void compare_mass(const ForceSite& site, std::uint32_t type, const std::string& name, double mass) {
  const auto first = std::find(site.system.types.begin(), site.system.types.end(), type);
  if (first == site.system.types.end() || mass == 0) return;
  const double own = site.system.masses[first - site.system.types.begin()];
  if (math::abs(own - mass) < 0.01 * mass) return;
  warn(fmt::format(
      "the type {0} keeps its mass of {1:g}, though the EAM file says {2:g}; system.types.{0}.mass sets it",
      name, own, mass));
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

std::unique_ptr<Force> load(const ForceSite& site) {
  check_keys(site);
  const Setting& settings = site.spec.settings;
  const std::vector<std::string> types = site.system.type_names();
  std::map<std::string, PotentialFile> files;
  std::vector<Choice> chosen;
  std::vector<std::size_t> element_of_type;
  for (std::uint32_t type = 0; type < types.size(); ++type) {
    const Setting own = settings.find("params").value_or(Setting()).find(types[type]).value_or(Setting());
    const KernelSetup setup{.layers = {own, settings}, .owner = settings, .subject = "params." + types[type]};
    const std::string path = setup.at("file").path();
    if (!files.contains(path)) files[path] = read_potential_file(path);
    const PotentialFile& file = files[path];
    if (!file.units.empty() && file.units != metal_units.name)
      setup.at("file").refuse(fmt::format(
          "its first line says UNITS: {}, but an EAM file must be in metal units", printable(file.units)));

    const Choice choice{&file, element_in(file, setup, types[type])};
    compare_mass(site, type, types[type], file.masses[choice.element]);
    element_of_type.push_back(std::find(chosen.begin(), chosen.end(), choice) - chosen.begin());
    if (element_of_type.back() == chosen.size()) chosen.push_back(choice);
  }
  return make_force(site, potential_of(chosen, settings), element_of_type);
}

KernelType description() {
  KernelType type{.name = "eam",
                  .family = Family::pair,
                  .summary = "U = F(sum of rho(r)) for each atom, plus phi(r) for each pair; from a file",
                  .make_force = load};
  Parameters parameters(nullptr);
  parameters.custom("file").about("funcfl, setfl or Finnis-Sinclair");
  parameters.custom("element").about("in a file of several; default: the type's name");
  type.parameters = parameters.list;
  return type;
}

[[maybe_unused]] const bool registered = register_kernel(description());

}  // namespace
}  // namespace perdure::eam
