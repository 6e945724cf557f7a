#include "io/input/openmm_input.hpp"

#include <algorithm>

#include "io/formats/pdb_reader.hpp"
#include "io/input/system_file.hpp"
#include "io/openmm/system_reader.hpp"
#include "physics/kernels/registry.hpp"

namespace perdure::engine {
namespace {

void require_stage_for(const openmm::Coupling& coupling, const Config& config, const SystemSpec& spec) {
  const char* what = coupling.is_barostat ? "barostat" : "thermostat";
  const auto does_the_same = [&](const Setting& table) {
    return coupling.is_barostat ? find_integrator(table).integrator.scales_axis != nullptr
                                : table.find("temperature").has_value();
  };
  const auto has_one = [&](const StageSpec& stage) {
    return std::ranges::any_of(stage.integrators, does_the_same);
  };
  if (spec.ignores(what) || std::ranges::any_of(config.model.stages, has_one)) return;
  config.system.at("file").refuse(
      fmt::format("it has a {0}, and no stage has a {1}. Give a stage\n  integrator = {2}\n"
                  "or, to run without one, add \"{1}\" to ignore = [...] in [system]",
                  coupling.force, what, coupling.integrator));
}

}  // namespace

FileContents read_openmm_input(const Config& config, const SystemSpec& spec) {
  const auto& file = std::get<FileSpec>(spec.source);
  const std::optional<Setting> state = config.system.find("state"), pdb = config.system.find("pdb");
  PdbAtoms atoms;
  const auto state_for = [&](std::size_t particles) {
    if (std::string_view(config.model.units.name) != md_units.name)
      file.file.refuse("an OpenMM System needs units = \"md\" at the top of the config");
    if (!state && !pdb)
      file.file.refuse("an OpenMM System has no positions; give state = \"...\" or pdb = \"...\" too");
    if (pdb) atoms = report_errors_at(*pdb, [&] { return read_pdb(pdb->path(), particles); });
    if (!state)
      return openmm::State{
          .positions = std::move(atoms.positions), .box = atoms.box, .may_split_molecules = true};
    return report_errors_at(*state, [&] { return openmm::read_state(state->path(), particles); });
  };
  openmm::System system = openmm::read_system(file.file.path(), state_for,
                                              file.box ? std::optional(file.box->lengths) : std::nullopt);
  system.contents.system.labels = std::move(atoms.labels);
  for (const openmm::Coupling& coupling : system.couplings) {
    if (will_run(config)) require_stage_for(coupling, config, spec);
  }
  return std::move(system.contents);
}

}  // namespace perdure::engine
