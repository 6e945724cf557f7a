// The custom Forces on bonds, angles, torsions and single particles.

#include <algorithm>

#include "io/openmm/expression.hpp"
#include "io/openmm/forces.hpp"
#include "io/openmm/lennard_jones_form.hpp"

namespace perdure::engine::openmm {
namespace {

// The names in one class of Force.
struct TermClass {
  const char *parameters, *list, *row;
  const Names& members;
  std::pair<const std::string, std::string> variable;
};

// Martini's files bond a particle to itself, for its own energy in the reaction field.
bool has_loops(const std::vector<Members>& pairs) {
  return std::ranges::any_of(pairs, [](const Members& pair) { return pair[0] == pair[1]; });
}

// `kind_of` chooses where in the topology the terms go.
void read_terms(Import& import, const Element& force, const TermClass& names,
                const std::function<std::size_t(const std::vector<Members>&)>& kind_of) {
  allow_in_force(force, {"energy", "usesPeriodic"},
                 {names.parameters, names.list, "GlobalParameters", "EnergyParameterDerivatives"});
  const Expression expression(import, force, names.parameters, {names.variable});
  const std::vector<Element> rows = force.rows(names.list, names.row, expression.attributes(names.members));
  std::vector<Members> members;
  members.reserve(rows.size());
  for (const Element& row : rows) {
    members.push_back(names.members.size() == 2
                          ? Members{import.particle(row, "p1"), import.particle(row, "p2")}
                          : import.particles(row, names.members));
  }
  const std::size_t kind = kind_of(members);
  TermGroup terms(import, kind);
  for (std::size_t k = 0; k < rows.size(); ++k) terms.add(rows[k], members[k], expression.values_of(rows[k]));
  const auto form_of = [&](const Values& values) {
    return lennard_jones_form(expression.parse(values).instructions);
  };
  if (kind == term_kind::special_pairs && !has_loops(members) &&
      !terms.any([&](const Values& values) { return !form_of(values); })) {
    return terms.add_force(force, "", Draft::table({{"kind", "lj_coulomb"}, {"charge_product", 0}}),
                           [&](const Values& values) {
                             return table_of({"epsilon", "sigma"}, *form_of(values));
                           });
  }
  terms.add_force(force, "", expression.completed({}),
                  [&](const Values& values) { return expression.params_of(values); });
}

// Whether most of the terms run along the arms of angles, and so along chemical bonds.
bool follow_bonds(const Import& import, const std::vector<Members>& terms) {
  const auto is_gap = [&](std::uint32_t a, std::uint32_t b) { return !import.angle_arms.contains(a, b); };
  const auto is_chain = [&](const Members& term) {
    return std::ranges::adjacent_find(term, is_gap) == term.end();
  };
  return 2 * std::ranges::count_if(terms, is_chain) > std::ssize(terms);
}

}  // namespace

void read_custom_bonds(Import& import, const Element& force) {
  read_terms(import, force, {"PerBondParameters", "Bonds", "Bond", pair_members, {"r", "r"}},
             [&](const std::vector<Members>& pairs) {
               const bool are_the_only = !import.has_harmonic_bonds && import.angle_arms.pairs().empty();
               return !has_loops(pairs) && (are_the_only || follow_bonds(import, pairs))
                          ? term_kind::bonds
                          : term_kind::special_pairs;
             });
}

void read_custom_angles(Import& import, const Element& force) {
  read_terms(import, force, {"PerAngleParameters", "Angles", "Angle", angle_members, {"theta", "theta"}},
             [](const std::vector<Members>&) { return term_kind::angles; });
}

void read_custom_torsions(Import& import, const Element& force) {
  read_terms(import, force,
             {"PerTorsionParameters", "Torsions", "Torsion", torsion_members, {"theta", "phi"}},
             [&](const std::vector<Members>& torsions) {
               const bool are_proper = import.angle_arms.pairs().empty() || follow_bonds(import, torsions);
               return are_proper ? term_kind::dihedrals : term_kind::impropers;
             });
}

void read_custom_external(Import& import, const Element& force) {
  allow_in_force(force, {"energy"}, {"PerParticleParameters", "GlobalParameters", "Particles"});
  const Expression expression(import, force, "PerParticleParameters", {{"x", "x"}, {"y", "y"}, {"z", "z"}});
  const bool repeats = formula::mentions(force.text("energy"), "periodicdistance");
  // A force names a particle once, so one that the Force names again goes into a further force.
  std::vector<Draft> lists;
  std::map<std::uint32_t, std::size_t> counts;
  for (const Element& row : force.rows("Particles", "Particle", expression.attributes({"index"}))) {
    const std::uint32_t particle = import.particle(row, "index");
    const std::size_t list = counts[particle]++;
    if (list == lists.size()) lists.push_back(Draft::list({}));
    lists[list]
        .children.emplace_back(expression.params_of(expression.values_of(row)))
        .set("id", std::int64_t{particle});
    if (!repeats) import.placed_particles.emplace_back(force, particle);
  }
  for (Draft& list : lists) {
    Draft table = expression.completed({});
    table.set("on", "particles");
    table.set("unwrapped", true);
    table.set("particles", std::move(list));
    import.add_force(force, "", std::move(table));
  }
}

}  // namespace perdure::engine::openmm
