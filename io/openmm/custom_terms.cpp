// The custom Forces on bonds, angles, torsions and single particles.

#include <algorithm>
#include <memory>

#include "io/openmm/expression.hpp"
#include "io/openmm/forces.hpp"
#include "io/openmm/lennard_jones_form.hpp"
#include "runtime/exact/noise.hpp"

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

// Whether an external energy is the same after this shift, at a place and at others within a cell of it.
bool repeats_after(Vec3d shift, const Expression& expression, const Values& values, Vec3d place,
                   const Box& box) {
  const formula::Formula parsed = expression.parse(values);
  const auto energy_at = [&](Vec3d at) {
    return parsed.program().run<1>(expression.variables_at({at.x, at.y, at.z}).data(), &box).value;
  };
  for (std::uint32_t point = 0; point < 64; ++point) {
    const Noise noise(0, 0, point);
    const auto share = [&](std::uint32_t draw) {
      return point == 0 ? 0 : 2 * noise.uniform_double(draw) - 1;
    };
    const Vec3d at = place + box.to_cartesian({share(0), share(1), share(2)});
    const double after = energy_at(at), before = energy_at(at - shift);
    if (math::abs(after - before) > 1e-9 * (1 + math::abs(after))) return false;
  }
  return true;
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
  const auto expression = std::make_shared<const Expression>(
      Expression(import, force, "PerParticleParameters", {{"x", "x"}, {"y", "y"}, {"z", "z"}}));
  const bool may_repeat = formula::mentions(force.text("energy"), "periodicdistance");
  std::map<std::uint32_t, std::vector<Values>> rows_of;
  for (const Element& row : force.rows("Particles", "Particle", expression->attributes({"index"}))) {
    const std::uint32_t particle = import.particle(row, "index");
    const Values& values = rows_of[particle].emplace_back(expression->values_of(row));
    const auto notices = [=, &system = import.system](Vec3d shift) {
      return !may_repeat ||
             !repeats_after(shift, *expression, values, system.positions[particle], system.box);
    };
    import.placed_particles.push_back({force, particle, notices});
  }
  if (rows_of.empty()) return;
  // A force names a particle once, so one that the Force names again gets the sum as its formula.
  std::size_t fewest = SIZE_MAX;
  for (const auto& entry : rows_of) fewest = std::min(fewest, entry.second.size());
  Draft list = Draft::list({});
  for (const auto& [particle, rows] : rows_of) {
    Draft& own = list.children.emplace_back(expression->params_of_sum(rows));
    own.set("id", std::int64_t{particle});
    if (rows.size() > fewest) own.set("energy", expression->sum_of(rows.size()));
  }
  Draft table = expression->completed({});
  table.set("energy", expression->sum_of(fewest));
  table.set("on", "particles");
  table.set("unwrapped", true);
  table.set("particles", std::move(list));
  import.add_force(force, "", std::move(table));
}

}  // namespace perdure::engine::openmm
