#include "io/openmm/particles.hpp"

#include <algorithm>
#include <numeric>

#include "io/config/limits.hpp"
#include "io/formats/atom_labels.hpp"
#include "io/openmm/forces.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

void read_site(Import& import, const Element& site, std::uint32_t particle, TermGroup& sites) {
  const bool has_two = site.tag() == "TwoParticleAverageSite";
  Members members = import.particles(site, has_two ? pair_members : angle_members);
  if (std::ranges::count(members, particle) != 0) site.refuse("a virtual site cannot be its own parent");
  if (has_two) members.push_back(members.back());
  const Members arms{members[0], members[1], members[0], members[2]};
  import.plain_pairs.push_back({site, arms});
  members.insert(members.begin(), particle);
  if (site.tag() == "OutOfPlaneSite") {
    site.allow_only({"p1", "p2", "p3", "w12", "w13", "wc"});
    return sites.add(site, members, {site.real("w12"), site.real("w13"), site.real("wc")});
  }
  site.allow_only(has_two ? Names{"p1", "p2", "w1", "w2"} : Names{"p1", "p2", "p3", "w1", "w2", "w3"});
  const Values weights{site.real("w2"), has_two ? 0 : site.real("w3"), 0};
  // Any other sum would tie the site to the origin. Files round their weights.
  if (math::abs(site.real("w1") + weights[0] + weights[1] - 1) > 2e-5)
    site.refuse("the weights of a virtual site must add up to 1");
  sites.add(site, members, weights);
}

}  // namespace

void read_particles(Import& import, const Element& root) {
  Configuration& system = import.system;
  const auto list = root.child("Particles");
  const std::vector<Element> rows = list ? list->children() : std::vector<Element>();
  if (rows.empty() || rows.size() > particles_max)
    root.refuse(fmt::format("a System must have from 1 to {} particles", particles_max));
  system.ids.resize(rows.size());
  std::iota(system.ids.begin(), system.ids.end(), 0);
  system.types.resize(rows.size());

  const Names attributes{"mass"},
      classes{"TwoParticleAverageSite", "ThreeParticleAverageSite", "OutOfPlaneSite"};
  TermGroup sites(import, term_kind::virtual_sites);
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    rows[i].allow_only(attributes, classes);
    const double mass = rows[i].real("mass");
    if (mass != 0 && !checked_size(mass)) rows[i].refuse("a mass must be 0, or from 1e-30 to 1e30");
    system.masses.push_back(static_cast<Real>(mass));
    const std::vector<Element> own = rows[i].children();
    if (own.empty()) continue;
    if (own.size() > 1 || mass != 0) rows[i].refuse("a virtual site has one rule for its place, and no mass");
    read_site(import, own[0], i, sites);
  }
  const auto is_massless = [&](std::uint32_t i) { return Values{system.masses[i] == 0 ? 1. : 0.}; };
  import.split_types(is_massless);
}

void read_constraints(Import& import, const Element& root) {
  TermGroup constraints(import, term_kind::constraints);
  for (const Element& row : root.rows("Constraints", "Constraint", {"p1", "p2", "d"})) {
    if (!checked_size(row.real("d"))) row.refuse("the length of a constraint must be from 1e-30 to 1e30");
    constraints.add(row, import.particles(row, pair_members), {row.real("d")});
  }
  if (const auto list = root.child("Constraints"))
    import.plain_pairs.push_back({*list, links_in(import.system.topology, term_kind::constraints)});
}

void name_types(Import& import) {
  const std::vector<std::string_view> by_mass = elements_by_mass(import.system);
  Names elements;
  for (const std::uint32_t particle : import.first_of_type)
    elements.emplace_back(import.system.masses[particle] == 0 ? "M"
                          : by_mass[particle].empty()         ? "X"
                                                              : by_mass[particle]);
  std::map<std::string, int> counts;
  for (const std::string& element : elements) {
    const bool is_shared = std::ranges::count(elements, element) > 1;
    import.system.type_names.push_back(is_shared ? element + std::to_string(++counts[element]) : element);
  }
}

}  // namespace perdure::engine::openmm
