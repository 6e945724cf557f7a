#include "io/input/coeffs.hpp"

#include <algorithm>

#include "io/config/system_spec.hpp"
#include "io/input/coeffs_one_four.hpp"
#include "io/input/coeffs_params.hpp"
#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::lammps {
namespace {

// Null if there is none.
const ForceSpec* first_with_coeffs(const Model& model) {
  const auto found = std::ranges::find_if(model.forces, has_coeffs);
  return found == model.forces.end() ? nullptr : &*found;
}

// Positions and velocities may have been converted, but coefficients are taken as they are.
void check_units(const FileContents& contents, const Config& config, const Setting& key) {
  if (contents.units.empty() || contents.units == config.model.units.name ||
      read_system_spec(config.system).ignores("units"))
    return;
  key.refuse(fmt::format(R"(the file's Coeffs are in {0} units, and are not converted; set units = "{0}")",
                         contents.units));
}

void warn_of_unused(const Coeffs& coeffs, const std::vector<TakenCoeffs>& all, const std::string& file) {
  std::vector<std::string> unused;
  for (const auto& titled : coeffs) {
    if (std::ranges::count(all, titled.first, &TakenCoeffs::title) == 0) unused.push_back(titled.first);
  }
  if (!unused.empty()) warn(file + ": ignored: " + comma_list(unused));
}

// A pair force must not add again what a bonded style brings for the pairs this many bonds apart.
template <class Counts>
void refuse_double_counting(const Model& model, std::size_t bonds_apart, Counts counts,
                            std::string_view why) {
  for (const ForceSpec& force : model.forces) {
    const auto weights = force.settings.find("bonded_weights");
    if (weights && counts(force) && weights->list().size() == 3 &&
        weights->list()[bonds_apart - 1].real() != 0)
      weights->list()[bonds_apart - 1].refuse(fmt::format("must be 0, since {}", why));
  }
}

void check_fene(const Model& model, const ForceSpec& fene) {
  const auto repels = [](const ForceSpec& force) {
    const std::string kind = force.settings.at("kind").text();
    return kind == "lj" || kind == "wca" || kind == "lj_pme";
  };
  refuse_double_counting(
      model, 1, repels,
      fmt::format("LAMMPS's fene, which {} takes, has its own repulsion between bonded beads",
                  in_quotes(fene.name)));
}

// The 1-4 pairs lie in the same medium as the others.
double dielectric_of(const Model& model) {
  std::optional<double> common;
  for (const ForceSpec& force : model.forces) {
    const auto given = force.settings.find("dielectric");
    if (!given) continue;
    if (common && *common != given->real())
      given->refuse("the forces differ in this, so the 1-4 pairs of the CHARMM dihedrals have no dielectric");
    common = given->positive();
  }
  return common.value_or(1);
}

Draft restricted_force(const char* kind, Draft params) {
  Draft table = Draft::table({{"kind", kind}, {"types", names_in(params)}});
  table.set("params", std::move(params));
  return table;
}

// Each of these gives the second force of a style, with the end of its name as `name`, if any term has one.

std::optional<Draft> companion_force(const TakenCoeffs& taken, const Model& model, const Topology& topology) {
  const Companion& companion = taken.style->companion;
  if (companion.kind == nullptr) return std::nullopt;
  std::vector<bool> occurs(taken.type_names->size());
  for (const std::uint32_t type : topology[taken.style->family - 1].types) occurs[type] = true;
  Draft params;
  for (const TakenRow& row : taken.rows) {
    Draft values = companion.convert(row.values);
    if (occurs[row.first] && !values.children.empty())
      params.children.emplace_back(std::move(values)).name = (*taken.type_names)[row.first];
  }
  if (params.children.empty()) return std::nullopt;
  if (taken.style->name == "fene") check_fene(model, *taken.force);
  Draft table = restricted_force(companion.kind, std::move(params));
  table.name = companion.suffix;
  return table;
}

std::optional<Draft> one_four_force(const TakenCoeffs& taken, const Model& model, const OneFourPairs& pairs,
                                    const std::vector<TakenCoeffs>& all) {
  Draft params = one_four_params(taken, pairs, all);
  if (params.children.empty()) return std::nullopt;
  refuse_double_counting(
      model, 3, [](const ForceSpec&) { return true; },
      fmt::format("the CHARMM dihedrals of {} bring the 1-4 pairs", in_quotes(taken.force->name)));
  Draft table = restricted_force("lj_coulomb", std::move(params));
  table.set("on", "special_pairs");
  table.set("dielectric", dielectric_of(model));
  table.name = "_pairs";
  return table;
}

// It is on and off with its leader, unless a stage names it.
void add_follower(Model& model, const Model& written, const ForceSpec& leader, Draft table) {
  const std::string name = leader.name + table.name;
  if (const auto other = std::ranges::find(written.forces, name, &ForceSpec::name);
      other != written.forces.end())
    other->settings.refuse(fmt::format("{} is the name of the second part of {}; choose another",
                                       in_quotes(name), in_quotes(leader.name)));
  table.set("name", name);
  if (const auto active = leader.settings.find("active")) table.set("active", active->boolean());
  model.forces.push_back({name, table.finish(leader.settings.key() + ".coeffs")});
  for (StageSpec& stage : model.stages) {
    if (!stage.forces.find(leader.name) || stage.forces.find(name)) continue;
    Draft switches = Draft::table({{name, stage.activates(leader)}});
    for (const Setting& entry : stage.forces.entries()) switches.children.push_back(Draft::keeping(entry));
    stage.forces = switches.finish(stage.forces.key());
  }
}

}  // namespace

void keep_coeffs(FileContents& contents, const Config& config) {
  const auto path = config.system.find("file");
  const std::string file = path ? printable(path->path()) : "";
  const ForceSpec* first = first_with_coeffs(config.model);
  if (first == nullptr) return warn_of_unused(contents.coeffs, {}, file);

  Configuration& system = contents.system;
  const Coeffs coeffs = contents.coeffs.empty() ? coeffs_in(system.force_field) : contents.coeffs;
  const CoeffsSource source{coeffs, system.type_names, system.types, system.charges, system.topology, file};
  const std::vector<TakenCoeffs> all = take_coeffs(config.model, source);
  check_units(contents, config, first->settings.at("coeffs"));
  warn_of_unused(contents.coeffs, all, file);
  system.force_field = coeffs_text(coeffs);
  if (std::ranges::any_of(all, brings_pairs))
    system.topology[term_kind::special_pairs] = one_four_pairs(all, source).terms;
}

Model with_coeffs(Model model, const SystemView& system) {
  if (first_with_coeffs(model) == nullptr) return model;
  const Model written = model;
  const Coeffs coeffs = coeffs_in(system.force_field());
  const std::vector<std::string> type_names = system.type_names();
  const Topology topology = system.topology();
  const CoeffsSource source{coeffs, type_names, system.types, system.charges, topology, ""};
  const std::vector<TakenCoeffs> all = take_coeffs(written, source);
  const OneFourPairs pairs = one_four_pairs(all, source);

  model.forces.clear();
  for (const ForceSpec& force : written.forces) {
    model.forces.push_back(force);
    const auto taken = std::ranges::find(all, &force, &TakenCoeffs::force);
    if (taken == all.end()) continue;
    model.forces.back().settings = filled_force(*taken).finish(force.settings.key());
    auto second = brings_pairs(*taken) ? one_four_force(*taken, written, pairs, all)
                                       : companion_force(*taken, written, topology);
    if (second) add_follower(model, written, force, std::move(*second));
  }
  return model;
}

}  // namespace perdure::engine::lammps
