// CustomNonbondedForce.

#include <algorithm>
#include <bit>

#include "io/openmm/expression.hpp"
#include "io/openmm/forces.hpp"
#include "io/openmm/lennard_jones_form.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

// Each takes about a millisecond to make.
constexpr std::size_t tables_max = 10'000;
constexpr int symmetry_points = 24;

Expression expression_of(const Import& import, const Element& force) {
  return {import, force, "PerParticleParameters", {{"r", "r"}}, true};
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The formula for each pair of types.
class PairFormulas {
 public:
  PairFormulas(const Import& import, const Element& force)
      : import_(import), force_(force), expression_(expression_of(import, force)) {
    const std::vector<Element> rows = particle_rows(import, force, expression_.attributes({}));
    for (const std::uint32_t particle : import.first_of_type)
      values_.push_back(expression_.values_of(rows[particle]));
  }

  Draft table() const {
    Draft table = pair_table(import_, force_, "lj");
    std::optional<Draft> params = for_each_pair([](const Values&, const formula::Formula& parsed) {
      const auto form = lennard_jones_form(parsed.instructions);
      return form ? std::optional(table_of({"epsilon", "sigma"}, *form)) : std::nullopt;
    });
    if (!params) {
      table = expression_.completed(std::move(table));
      // The default goes by the cutoff, which is here the whole box.
      if (force_.real("method") == 0) table.set("r_min", 0.01);
      if (values_[0].empty()) return table;
      params = formula_params();
    }
    table.set("params", std::move(*params));
    return table;
  }

 private:
  using ParamsOf = std::function<std::optional<Draft>(const Values&, const formula::Formula&)>;

  // Nothing if some pair gives nothing.
  std::optional<Draft> for_each_pair(const ParamsOf& params_of) const {
    const Names& names = import_.system.type_names;
    Draft params;
    for (std::size_t a = 0; a < names.size(); ++a) {
      Draft& row = append(params, names[a], {});
      for (std::size_t b = a; b < names.size(); ++b) {
        const Values values = joined(values_[a], values_[b]);
        const formula::Formula parsed = expression_.parse(values);
        std::optional<Draft> own = params_of(values, parsed);
        if (!own) return std::nullopt;
        if (values_[a] != values_[b]) require_symmetry(parsed, a, b);
        append(row, names[b], std::move(*own));
      }
    }
    return params;
  }

  // Pairs whose formulas come out the same get the same values, and so share a table.
  std::optional<Draft> formula_params() const {
    std::map<std::vector<std::uint64_t>, Values> known;
    return for_each_pair([&](const Values& values, const formula::Formula& parsed) {
      std::vector<std::uint64_t> code;
      for (const formula::Instruction& next : parsed.instructions) {
        code.insert(code.end(), {static_cast<std::uint64_t>(next.op), next.variable,
                                 std::bit_cast<std::uint64_t>(next.constant + 0.0)});
      }
      const Values& first = known.try_emplace(std::move(code), values).first->second;
      if (known.size() > tables_max)
        force_.refuse(
            fmt::format("its particles' parameters make over {} different pair potentials", tables_max));
      return std::optional(expression_.params_of(first));
    });
  }

  void require_symmetry(const formula::Formula& forward, std::size_t a, std::size_t b) const {
    const formula::Formula backward = expression_.parse(joined(values_[b], values_[a]));
    const double reach = force_.real("method") == 0 ? 1 : force_.real("cutoff");
    // A stage may change the global parameters, so they are also tried elsewhere.
    for (const bool moves_globals : {false, true}) {
      Values variables = expression_.variables_at({0});
      for (double& global : variables) global = moves_globals ? 0.7 * global + 0.13 : global;
      double size = 0;  // the largest from here outwards
      for (int point = symmetry_points; point > 0; --point) {
        variables[0] = reach * (point - 0.37) / symmetry_points;
        const double energy = forward.program().run<1>(variables.data()).value;
        size = std::max(size, math::abs(energy));
        if (math::abs(backward.program().run<1>(variables.data()).value - energy) > 1e-6 * size) {
          force_.refuse(
              fmt::format("the energy of the particles {} and {} depends on which of them comes first",
                          import_.first_of_type[a], import_.first_of_type[b]));
        }
      }
      if (variables.size() == 1) break;
    }
  }

  const Import& import_;
  Element force_;
  Expression expression_;
  std::vector<Values> values_;  // by type
};

}  // namespace

void split_by_custom_nonbonded(Import& import, const Element& force) {
  const Expression expression = expression_of(import, force);
  const std::vector<Element> rows = particle_rows(import, force, expression.attributes({}));
  const auto values_of = [&](std::uint32_t i) { return expression.values_of(rows[i]); };
  import.split_types(values_of);
}

void read_custom_nonbonded(Import& import, const Element& force) {
  allow_in_force(
      force,
      {"energy", "method", "cutoff", "useSwitchingFunction", "switchingDistance", "useLongRangeCorrection"},
      {"PerParticleParameters", "GlobalParameters", "ComputedValues", "EnergyParameterDerivatives",
       "Particles", "Exclusions", "Functions", "InteractionGroups"});
  force.integer("method", 0, 2);
  if (const auto groups = force.child("InteractionGroups"); groups && !groups->children().empty())
    groups->refuse("InteractionGroups are not supported");
  Draft table = PairFormulas(import, force).table();
  add_switch_and_tail(import, force, "useLongRangeCorrection", table);
  import.add_force(force, "", std::move(table));

  PairSet exclusions;
  for (const Element& row : force.rows("Exclusions", "Exclusion", pair_members)) {
    const Members pair = import.particles(row, pair_members);
    exclusions.add(pair[0], pair[1]);
  }
  import.set_exclusions(force, std::move(exclusions));
}

}  // namespace perdure::engine::openmm
