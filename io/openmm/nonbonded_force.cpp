// NonbondedForce: Coulomb's law and Lennard-Jones, with their exceptions.

#include <algorithm>

#include "io/config/limits.hpp"
#include "io/openmm/forces.hpp"
#include "io/openmm/mesh_points.hpp"
#include "runtime/os/format.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine::openmm {
namespace {

enum class Method { no_cutoff, cutoff_non_periodic, cutoff_periodic, ewald, pme, lj_pme };

// Of a particle, or of an exception, where the charge is a product.
struct Site {
  double charge, sigma, epsilon;

  // Without a well the size means nothing, and would only make more types.
  Values lennard_jones() const { return {epsilon, epsilon == 0 ? 0 : sigma}; }
};

// With the offsets of the list `offsets`, whose attribute `target` is an index into the rows.
std::vector<Site> sites_of(const Import& import, const Element& force, const std::vector<Element>& rows,
                           std::string_view offsets, const std::string& target) {
  std::vector<Site> sites;
  sites.reserve(rows.size());
  for (const Element& row : rows) sites.push_back({row.real("q"), row.real("sig"), row.real("eps")});
  const std::map<std::string, double> globals = import.globals(force);
  for (const Element& row : force.rows(offsets, "Offset", {"parameter", target, "q", "sig", "eps"})) {
    const auto global = globals.find(std::string(row.text("parameter")));
    if (global == globals.end())
      row.refuse("there is no global parameter " + in_quotes(row.text("parameter")));
    Site& site = sites[row.integer(target, 0, std::ssize(sites) - 1)];
    site.charge += global->second * row.real("q");
    site.sigma += global->second * row.real("sig");
    site.epsilon += global->second * row.real("eps");
  }
  for (std::size_t k = 0; k < sites.size(); ++k) {
    if (std::ranges::min(sites[k].lennard_jones()) < 0) rows[k].refuse("sig and eps must not be negative");
    if (!checked_single(sites[k].charge)) rows[k].refuse("the charge is too large");
  }
  return sites;
}

std::vector<Site> particles_of(const Import& import, const Element& force) {
  return sites_of(import, force, particle_rows(import, force, {"q", "sig", "eps"}), "ParticleOffsets",
                  "particle");
}

void add_lennard_jones(const Import& import, const Element& force, const std::vector<Site>& particles,
                       Draft& table) {
  const Names& names = import.system.type_names;
  Draft params;
  for (std::size_t type = 0; type < names.size(); ++type) {
    const Values own = particles[import.first_of_type[type]].lennard_jones();
    append(params, names[type], Draft::table({{names[type], table_of({"epsilon", "sigma"}, own)}}));
  }
  table.set("params", std::move(params));
  if (names.size() > 1) table.set("mixing", "lorentz-berthelot");
  add_switch_and_tail(import, force, "dispersionCorrection", table);
}

// OpenMM's Reference platform takes any count of points, and its others round up to one that is quick. A
// small mesh costs little either way, so it is the Reference's.
constexpr double exact_points_max = 42;

// Where the file leaves alpha at 0, the mesh is the one that OpenMM would choose.
void add_mesh(const Import& import, const Element& force, Method method, Draft& table) {
  const double tolerance = force.real("ewaldTolerance"), cutoff = force.real("cutoff");
  const bool is_given = method == Method::pme && force.real_or("alpha", 0) != 0;
  if (!is_given && !(tolerance > 0 && tolerance < 0.5))
    force.refuse("ewaldTolerance must lie between 0 and 0.5");
  if (method == Method::ewald) {
    table.set("accuracy", std::min(tolerance / 10, 1e-5));  // the mesh is to add no error of note
    return;
  }
  const double alpha = is_given ? force.real("alpha") : math::sqrt(-math::log(2 * tolerance)) / cutoff;
  Draft grid = Draft::list({});
  Vec3d lengths = import.system.box.lengths;
  for (int axis = 0; axis < 3; ++axis) {
    if (is_given) {
      grid.children.emplace_back(force.integer(std::string("n") + "xyz"[axis], 1, INT32_MAX));
      continue;
    }
    // OpenMM goes by the System's own box, and loses accuracy if the State's is much larger.
    if (lengths[axis] <= mesh::stretch_max * import.default_lengths[axis])
      lengths[axis] = import.default_lengths[axis];
    const double points = 2 * alpha * lengths[axis] / (3 * math::pow(tolerance, 0.2));
    grid.children.emplace_back(points > exact_points_max ? quick_mesh_points(points)
                                                         : mesh_points(std::max(6., points)));
  }
  table.set("alpha", alpha);
  table.set("grid", std::move(grid));
  table.set("grid_lengths", Draft::list({lengths.x, lengths.y, lengths.z}));
  table.set("order", 5);
}

Draft coulomb_table(const Import& import, const Element& force, Method method) {
  const bool has_mesh = method >= Method::ewald;
  Draft table = pair_table(import, force,
                           has_mesh                      ? "pme"
                           : method == Method::no_cutoff ? "coulomb"
                                                         : "reaction_field");
  if (has_mesh) {
    add_mesh(import, force, method, table);
  } else if (method == Method::no_cutoff) {
    table.set("shift", "none");
  } else {
    const double outer = force.real("rfDielectric");
    table.set("outer_dielectric", outer == 0 ? 1e-30 : outer);  // in OpenMM, 0 does not mean a conductor
  }
  return table;
}

// The mesh's share of an excluded pair is taken off again, at their distance.
void note_plain_exclusions(Import& import, const Element& force, const PairSet& exclusions) {
  if (force.flag("exceptionsUsePeriodic")) return;
  Members ends;
  for (const auto& [a, b] : exclusions.pairs()) {
    if (import.system.charges[a] != 0 && import.system.charges[b] != 0) ends.insert(ends.end(), {a, b});
  }
  import.plain_pairs.push_back({force, std::move(ends)});
}

void take_charges(Configuration& system, const Element& force, const std::vector<Site>& particles) {
  if (!system.charges.empty())
    force.refuse("an earlier NonbondedForce has charges too, and a particle has only one");
  for (const Site& particle : particles) system.charges.push_back(static_cast<Real>(particle.charge));
}

// Returns all of their pairs.
PairSet read_exceptions(Import& import, const Element& force) {
  const std::vector<Element> rows = force.rows("Exceptions", "Exception", {"p1", "p2", "q", "sig", "eps"});
  const std::vector<Site> sites = sites_of(import, force, rows, "ExceptionOffsets", "exception");
  PairSet pairs;
  TermGroup acting(import, term_kind::special_pairs);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Members pair = import.particles(rows[k], pair_members);
    pairs.add(pair[0], pair[1]);
    if (sites[k].charge == 0 && sites[k].epsilon == 0) continue;
    Values values = sites[k].lennard_jones();
    values.push_back(sites[k].charge);
    acting.add(rows[k], pair, values);
  }
  pairs.finish();
  if (pairs.pairs().size() != rows.size()) force.refuse("a pair of particles has two exceptions");
  acting.add_force(force, "_exceptions", Draft::table({{"kind", "lj_coulomb"}}),
                   Names{"epsilon", "sigma", "charge_product"});
  return pairs;
}

}  // namespace

std::vector<Element> particle_rows(const Import& import, const Element& force, const Names& attributes) {
  std::vector<Element> rows = force.rows("Particles", "Particle", attributes);
  if (rows.size() != import.system.size())
    force.refuse(fmt::format("it has {} particles, and the System {}", rows.size(), import.system.size()));
  return rows;
}

void split_by_nonbonded(Import& import, const Element& force) {
  const std::vector<Site> particles = particles_of(import, force);
  const auto values_of = [&](std::uint32_t i) { return particles[i].lennard_jones(); };
  import.split_types(values_of);
}

void read_nonbonded(Import& import, const Element& force) {
  allow_in_force(force,
                 {"method", "cutoff", "useSwitchingFunction", "switchingDistance", "ewaldTolerance",
                  "rfDielectric", "dispersionCorrection", "exceptionsUsePeriodic", "includeDirectSpace",
                  "recipForceGroup", "alpha", "nx", "ny", "nz", "ljAlpha", "ljnx", "ljny", "ljnz"},
                 {"GlobalParameters", "ParticleOffsets", "ExceptionOffsets", "Particles", "Exceptions"});
  const auto method = static_cast<Method>(force.integer("method", 0, static_cast<int>(Method::lj_pme)));
  if (method == Method::lj_pme) force.refuse("the method LJPME is not supported; use PME");
  if (force.real_or("includeDirectSpace", 1) == 0) force.refuse("includeDirectSpace=\"0\" is not supported");

  const std::vector<Site> particles = particles_of(import, force);
  const bool has_charges = std::ranges::any_of(particles, [](const Site& one) { return one.charge != 0; });
  const bool has_wells = std::ranges::any_of(particles, [](const Site& one) { return one.epsilon != 0; });
  const bool is_one_pass =
      has_charges && has_wells && method >= Method::ewald && !force.flag("useSwitchingFunction");
  if (has_charges) {
    take_charges(import.system, force, particles);
    Draft table = coulomb_table(import, force, method);
    if (is_one_pass) {
      table.set("kind", "lj_pme");
      add_lennard_jones(import, force, particles, table);
    }
    import.add_force(force, "", std::move(table));
  }
  if (has_wells && !is_one_pass) {
    Draft table = pair_table(import, force, "lj");
    add_lennard_jones(import, force, particles, table);
    import.add_force(force, has_charges ? "_lj" : "", std::move(table));
  }
  PairSet exceptions = read_exceptions(import, force);
  if (has_charges && method >= Method::ewald) note_plain_exclusions(import, force, exceptions);
  if (has_charges || has_wells) import.set_exclusions(force, std::move(exceptions));
}

}  // namespace perdure::engine::openmm
