#include "io/input/constraints.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "physics/constraints/virtual_sites.hpp"
#include "physics/particles/group.hpp"
#include "physics/system/nearest_image.hpp"
#include "runtime/exact/math.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine {
namespace {

using Ends = std::pair<std::uint32_t, std::uint32_t>;
using Lengths = std::map<Ends, double>;

Ends ends_of(std::uint32_t a, std::uint32_t b) { return std::minmax(a, b); }

// For each type of term, the table's entry of its name, or null.
std::vector<const Setting*> entries_by_type(const Setting& table, const Terms& terms) {
  std::vector<const Setting*> entries(terms.type_names.size());
  for (const Setting& entry : table.entries()) {
    const auto name = std::ranges::find(terms.type_names, entry.name());
    if (terms.types.empty()) entry.refuse("the system has no " + table.name());
    if (name == terms.type_names.end())
      entry.refuse("the system has no such type" + suggestion(entry.name(), terms.type_names));
    entries[name - terms.type_names.begin()] = &entry;
  }
  return entries;
}

// A length in another unit, or an angle in radians, fits none of its terms.
void require_a_fit(const Lengths& lengths, const Configuration& system, std::size_t kind,
                   const std::vector<const Setting*>& entries) {
  const Terms& terms = system.topology[kind];
  const auto lengths_of = [&](std::size_t term) {
    const std::uint32_t a = terms.members[term_sizes[kind] * term],
                        b = terms.members[term_sizes[kind] * (term + 1) - 1];
    return std::pair{lengths.at(ends_of(a, b)),
                     norm(nearest_image(system.box, system.positions[a] - system.positions[b]))};
  };
  std::vector<bool> fits(entries.size());
  for (std::size_t k = 0; k < terms.types.size(); ++k) {
    if (entries[terms.types[k]] == nullptr || fits[terms.types[k]]) continue;
    const auto [wanted, found] = lengths_of(k);
    fits[terms.types[k]] = wanted < 2 * found && found < 2 * wanted;
  }
  for (std::size_t k = 0; k < terms.types.size(); ++k) {
    if (entries[terms.types[k]] == nullptr || fits[terms.types[k]]) continue;
    const auto [wanted, found] = lengths_of(k);
    entries[terms.types[k]]->refuse(fmt::format(
        "it would hold particles {:.4g} apart that are {:.4g} apart now; {}", wanted, found,
        kind == term_kind::angles ? "an angle is in degrees" : "a length is in the config's units"));
  }
}

void constrain_bonds(Lengths& lengths, const Configuration& system, const Setting& table) {
  const Terms& bonds = system.topology[term_kind::bonds];
  const std::vector<const Setting*> entries = entries_by_type(table, bonds);
  for (std::size_t k = 0; k < bonds.types.size(); ++k) {
    const Setting* entry = entries[bonds.types[k]];
    if (entry == nullptr) continue;
    if (!(entry->positive() < system.box.max_cutoff())) entry->refuse("must be less than half the box");
    lengths[ends_of(bonds.members[2 * k], bonds.members[2 * k + 1])] = entry->positive();
  }
  require_a_fit(lengths, system, term_kind::bonds, entries);
}

void constrain_angles(Lengths& lengths, const Configuration& system, const Setting& table) {
  const Terms& angles = system.topology[term_kind::angles];
  const std::vector<const Setting*> entries = entries_by_type(table, angles);
  for (std::size_t k = 0; k < angles.types.size(); ++k) {
    const Setting* entry = entries[angles.types[k]];
    if (entry == nullptr) continue;
    if (!(entry->positive() < 180))
      entry->refuse("must be below 180 degrees; a straight rigid molecule needs virtual sites");
    const std::uint32_t* members = &angles.members[3 * k];
    const auto side_to = [&](std::uint32_t end) {
      const auto found = lengths.find(ends_of(members[1], end));
      if (found == lengths.end()) {
        entry->refuse(fmt::format(
            "both bonds of a fixed angle must be constrained, and that from particle {} to {} is not",
            system.ids[members[1]], system.ids[end]));
      }
      return found->second;
    };
    const double a = side_to(members[0]), b = side_to(members[2]);
    lengths[ends_of(members[0], members[2])] =
        math::sqrt(a * a + b * b - 2 * a * b * math::cos(entry->positive() * math::pi / 180));
  }
  require_a_fit(lengths, system, term_kind::angles, entries);
}

void add_constraints(Configuration& system, const Setting& table) {
  table.allow_only({"bonds", "angles"});
  Terms& constraints = system.topology[term_kind::constraints];
  Lengths lengths;
  for (std::size_t k = 0; k < constraints.types.size(); ++k) {
    lengths[ends_of(constraints.members[2 * k], constraints.members[2 * k + 1])] =
        constraints.values[constraints.types[k]];
  }
  if (const auto bonds = table.find("bonds")) constrain_bonds(lengths, system, *bonds);
  if (const auto angles = table.find("angles")) constrain_angles(lengths, system, *angles);

  constraints = {};
  std::map<double, std::uint32_t> types;
  for (const auto& [ends, length] : lengths) {
    const auto [type, is_new] = types.emplace(length, static_cast<std::uint32_t>(types.size()));
    if (is_new) {
      constraints.type_names.push_back(std::to_string(types.size()));
      constraints.values.push_back(length);
    }
    constraints.types.push_back(type->second);
    constraints.members.insert(constraints.members.end(), {ends.first, ends.second});
  }
}

// The particle whose id is larger than this one's by `offset`.
std::uint32_t particle_after(const Configuration& system, std::uint32_t from, const Setting& offset) {
  const std::int64_t id = wrapping_add(system.ids[from], offset.integer());
  const auto found = std::ranges::lower_bound(system.ids, id);
  if (id == system.ids[from]) offset.refuse("must not be 0, which is the first parent");
  if (found == system.ids.end() || *found != id)
    offset.refuse(
        fmt::format("from particle {} it leads to the id {}, which no particle has", system.ids[from], id));
  return static_cast<std::uint32_t>(found - system.ids.begin());
}

void add_sites_of(Terms& sites, const Configuration& system, const Setting& entry) {
  entry.allow_only({"parent_type", "site", "other_parents", "weights", "out_of_plane"});
  const std::size_t parent_type = type_named(entry.at("parent_type"), system.type_names);
  const Setting site = entry.at("site"), others = entry.at("other_parents"), weights = entry.at("weights");
  const std::size_t count = others.list().size();
  if (count != 1 && count != 2) others.refuse("must hold one or two differences of ids");
  if (weights.list().size() != count) weights.refuse("must hold a number for each of other_parents");
  if (count == 1 && entry.find("out_of_plane")) entry.at("out_of_plane").refuse("needs two other_parents");

  const auto type = static_cast<std::uint32_t>(sites.type_names.size());
  sites.type_names.push_back(std::to_string(type + 1));
  sites.values.insert(sites.values.end(),
                      {weights.list()[0].real(), count == 2 ? weights.list()[1].real() : 0,
                       entry.real_or("out_of_plane", 0)});
  for (std::uint32_t i = 0; i < system.size(); ++i) {
    if (system.types[i] != parent_type) continue;
    sites.types.push_back(type);
    sites.members.insert(sites.members.end(), {particle_after(system, i, site), i,
                                               particle_after(system, i, others.list().front()),
                                               particle_after(system, i, others.list().back())});
  }
}

}  // namespace

void add_virtual_sites(Configuration& system, const Setting& table) {
  const auto list = table.find("virtual_sites");
  if (!list) return;
  Terms& sites = system.topology[term_kind::virtual_sites];
  const Terms given = std::exchange(sites, {.type_names = sites.type_names, .values = sites.values});
  for (const Setting& entry : list->list()) add_sites_of(sites, system, entry);

  std::vector<bool> is_new(system.size());
  for (std::size_t k = 0; k < sites.members.size(); k += 4) {
    is_new[sites.members[k]] = true;
    system.masses[sites.members[k]] = 1;
  }
  for (std::size_t k = 0; k < given.types.size(); ++k) {
    const auto members = std::span(given.members).subspan(4 * k, 4);
    if (is_new[members[0]]) continue;
    sites.types.push_back(given.types[k]);
    sites.members.insert(sites.members.end(), members.begin(), members.end());
  }
}

void finish_constraints(Configuration& system, const Setting& table) {
  if (const auto constraints = table.find("constraints")) add_constraints(system, *constraints);
  place_sites(system);
}

}  // namespace perdure::engine
