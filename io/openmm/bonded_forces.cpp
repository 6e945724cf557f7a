// The bonded Forces that have a fixed form.

#include <algorithm>

#include "io/openmm/forces.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

double degrees(double radians) { return radians * (180 / math::pi); }

Draft kind(const char* name) { return Draft::table({{"kind", name}}); }
Draft formula(const char* energy) { return Draft::table({{"kind", "formula"}, {"energy", energy}}); }

// A torsion is the same from either end.
Members from_lower_end(Members members) {
  if (members.back() < members.front()) std::ranges::reverse(members);
  return members;
}

// The five particles along which two torsions follow each other.
Members chain_of(Members first, Members second, const Element& row) {
  for (int turn = 0; turn < 4; ++turn) {
    if (std::equal(first.begin() + 1, first.end(), second.begin()) && first.front() != second.back()) {
      first.push_back(second.back());
      return first;
    }
    std::ranges::reverse(turn % 2 == 0 ? second : first);
  }
  row.refuse("the two torsions of a map must follow each other along five particles");
}

}  // namespace

void read_harmonic_bonds(Import& import, const Element& force) {
  allow_in_force(force, {"usesPeriodic"}, {"Bonds"});
  TermGroup bonds(import, term_kind::bonds), urey_bradley(import, term_kind::special_pairs);
  for (const Element& row : force.rows("Bonds", "Bond", {"p1", "p2", "k", "d"})) {
    const Members pair = import.particles(row, pair_members);
    const bool spans_angle =
        import.angle_ends.contains(pair[0], pair[1]) && !import.angle_arms.contains(pair[0], pair[1]);
    (spans_angle ? urey_bradley : bonds).add(row, pair, {row.real("k"), row.real("d")});
  }
  for (TermGroup* group : {&bonds, &urey_bradley}) {
    // harmonic_bond takes no negative value, and some force fields have them.
    const bool is_unusual = group->any([](const Values& values) { return std::ranges::min(values) < 0; });
    group->add_force(force, group == &bonds ? "" : "_urey_bradley",
                     is_unusual ? formula("k / 2 * (r - r0)^2") : kind("harmonic_bond"), Names{"k", "r0"});
  }
}

void read_harmonic_angles(Import& import, const Element& force) {
  allow_in_force(force, {"usesPeriodic"}, {"Angles"});
  TermGroup angles(import, term_kind::angles);
  for (const Element& row : force.rows("Angles", "Angle", {"p1", "p2", "p3", "k", "a"})) {
    // Amber's files round 180 degrees up a little.
    const double rest = degrees(row.real("a"));
    if (rest < 0 || rest > 180.001) row.refuse("an angle must be from 0 to pi");
    angles.add(row, import.particles(row, angle_members), {row.real("k"), std::min(rest, 180.)});
  }
  const bool is_unusual = angles.any([](const Values& values) { return values[0] < 0; });
  angles.add_force(force, "",
                   is_unusual ? formula("k / 2 * (theta - theta0 * (pi / 180))^2") : kind("harmonic_angle"),
                   Names{"k", "theta0"});
}

// The terms on the same four particles become one, so that their angle is computed once.
void read_periodic_torsions(Import& import, const Element& force) {
  allow_in_force(force, {"usesPeriodic"}, {"Torsions"});
  struct Series {
    Element first_row;
    Members members;
    Values values;  // k, n and phi0 of each term
  };
  std::vector<Series> all;
  std::map<Members, std::size_t> places;
  for (const Element& row :
       force.rows("Torsions", "Torsion", {"p1", "p2", "p3", "p4", "k", "periodicity", "phase"})) {
    const Members members = import.particles(row, torsion_members);
    const double k = row.real("k"), phase = degrees(row.real("phase"));
    const auto n = static_cast<double>(row.integer("periodicity", 0, 100));
    if (k == 0) continue;
    const auto [place, is_new] = places.try_emplace(from_lower_end(members), all.size());
    if (is_new) all.push_back({row, members, {}});
    Values& values = all[place->second].values;
    values.insert(values.end(), {k, n, phase - 360 * math::rint(phase / 360)});
  }
  TermGroup dihedrals(import, term_kind::dihedrals);
  for (const Series& series : all) dihedrals.add(series.first_row, series.members, series.values);
  dihedrals.add_force(force, "", kind("charmm_dihedral"), [](const Values& values) {
    Draft params = Draft::table({{"k", Draft::list({})}, {"n", Draft::list({})}, {"phi0", Draft::list({})}});
    for (std::size_t k = 0; k < values.size(); ++k) params.children[k % 3].children.emplace_back(values[k]);
    return params;
  });
}

void read_rb_torsions(Import& import, const Element& force) {
  allow_in_force(force, {"usesPeriodic"}, {"Torsions"});
  const Names coefficients{"c0", "c1", "c2", "c3", "c4", "c5"};
  Names attributes = torsion_members;
  attributes.insert(attributes.end(), coefficients.begin(), coefficients.end());
  TermGroup dihedrals(import, term_kind::dihedrals);
  for (const Element& row : force.rows("Torsions", "Torsion", attributes)) {
    Values values;
    for (const std::string& name : coefficients) values.push_back(row.real(name));
    dihedrals.add(row, import.particles(row, torsion_members), values);
  }
  dihedrals.add_force(force, "", kind("rb_dihedral"), coefficients);
}

void read_cmap_torsions(Import& import, const Element& force) {
  allow_in_force(force, {"usesPeriodic"}, {"Maps", "Torsions"});
  std::vector<Values> maps;
  const auto list = force.child("Maps");
  for (const Element& map : list ? list->children() : std::vector<Element>()) {
    const auto size = static_cast<std::size_t>(map.integer("size", 2, 1024));
    Values& energies = maps.emplace_back();
    for (const Element& row : map.rows("Energy", {"e"})) energies.push_back(row.real("e"));
    if (energies.size() != size * size)
      map.refuse(
          fmt::format("a map of size {} needs {} energies, and has {}", size, size * size, energies.size()));
  }
  const Names first{"a1", "a2", "a3", "a4"}, second{"b1", "b2", "b3", "b4"};
  TermGroup crossterms(import, term_kind::crossterms);
  for (const Element& row :
       force.rows("Torsions", "Torsion", {"a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4", "map"})) {
    crossterms.add(row, chain_of(import.particles(row, first), import.particles(row, second), row),
                   {static_cast<double>(row.integer("map", 0, std::ssize(maps) - 1))});
  }
  crossterms.add_force(force, "", kind("cmap"), [&](const Values& values) {
    return Draft::table({{"energies", list_of(maps[static_cast<std::size_t>(values[0])])}});
  });
}

}  // namespace perdure::engine::openmm
