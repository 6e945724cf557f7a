// Reads a formula and its parameters from the config.

#include <algorithm>

#include "physics/forces/tabulated/formula.hpp"
#include "physics/forces/tabulated/formula_kernels.hpp"
#include "physics/forces/tabulated/refusal.hpp"

namespace perdure::engine {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

// The entries of a layer that are numbers, and not among the force's own keys.
std::vector<Setting> parameters_in(const Setting& layer, const Names& own_keys) {
  std::vector<Setting> found;
  for (const Setting& entry : layer.entries()) {
    const bool is_number = entry.kind() == Setting::Kind::real || entry.kind() == Setting::Kind::integer;
    const bool names_particle = entry.name() == "id" && entry.key().find(".particles.") != std::string::npos;
    if (is_number && !names_particle && !has(own_keys, entry.name())) found.push_back(entry);
  }
  return found;
}

// A parameter for all types may serve another type's formula, and one in a less particular layer than this
// formula may serve the formula that it replaces.
void refuse_unused(const KernelSetup& setup, const Names& used, const Names& own_keys) {
  Names choices = own_keys;
  for (const std::string& name : used) {
    if (!has(choices, name)) choices.push_back(name);
  }
  for (const Setting& layer : setup.layers) {
    for (const Setting& entry : parameters_in(layer, own_keys)) {
      if (has(used, entry.name())) continue;
      const auto uses_it = [&](const Setting& table) {
        return formula::has_formula_with(table, entry.name());
      };
      if (!is_under_params(entry) && std::ranges::any_of(setup.layers, uses_it)) continue;
      entry.refuse("the formula does not use this parameter" + suggestion(entry.name(), choices));
    }
    if (layer.find("energy")) break;
  }
}

formula::Formula read_formula(const KernelSetup& setup, const Names& variables, const Names& own_keys = {}) {
  std::map<std::string, double> parameters;
  if (has(own_keys, "cutoff")) parameters["cutoff"] = setup.context.cutoff;
  for (const Setting& layer : setup.layers) {
    for (const Setting& entry : parameters_in(layer, own_keys)) {
      if (has(variables, entry.name()))
        entry.refuse("is a variable of the formula; give the parameter another name");
      parameters.emplace(entry.name(), entry.real());
    }
  }

  const Setting energy = setup.at("energy");
  const std::string& text = energy.text();
  const Setting tables = setup.find("tables").value_or(Setting());
  tables.entries();
  const formula::Formula parsed =
      refusing_at(energy, setup, [&] { return formula::parse(text, variables, parameters, tables); });
  refuse_unused(setup, parsed.parameters_used, own_keys);
  return parsed;
}

EnergyAndForce radial(formula::Program program, double r) {
  const formula::Dual<1> u = program.run<1>(&r);
  return {u.value, -u.slope[0]};
}

}  // namespace

bool formula::has_formula_with(const Setting& table, const std::string& parameter) {
  return std::ranges::any_of(table.entries(), [&](const Setting& entry) {
    const auto has_it = [&](const Setting& inner) {
      return inner.kind() == Setting::Kind::table && has_formula_with(inner, parameter);
    };
    if (entry.kind() == Setting::Kind::list) return std::ranges::any_of(entry.list(), has_it);
    if (entry.kind() == Setting::Kind::table) return has_it(entry);
    return entry.name() == "energy" && formula::mentions(entry.text(), parameter);
  });
}

void formula::load(Program& program, KernelSetup& setup, const Names& variables) {
  Formula parsed = read_formula(setup, variables);
  program = parsed.program();
  setup.constant(program.instructions, std::move(parsed.instructions));
}

void formula::PairKernel::load(KernelSetup& setup) {
  Names own_keys{"cutoff", "r_min", "tolerance"};
  if (!has_formula_with(setup.layers.back(), "switch_from")) own_keys.emplace_back("switch_from");
  const Formula parsed = read_formula(setup, {"r"}, own_keys);
  const auto jumps = setup.find("allow_jumps");
  tabulate_for(setup,
               {.potential = [&](double r) { return radial(parsed.program(), r); },
                .allows_jumps = jumps && jumps->boolean()},
               setup.at("energy"));
  if (!wants_tail(setup)) return;
  std::vector<Instruction> counted{{.variable = static_cast<std::uint32_t>(parsed.instructions.size())}};
  counted.insert(counted.end(), parsed.instructions.begin(), parsed.instructions.end());
  setup.constant(exact_, std::move(counted));
}

EnergyAndForce formula::PairKernel::exact(double r) const {
  return radial({exact_ + 1, static_cast<int>(exact_->variable)}, r);
}

}  // namespace perdure::engine
