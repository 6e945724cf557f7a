#pragma once

// What the readers of a System's parts build together.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "io/openmm/state.hpp"
#include "physics/system/configuration.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine::openmm {

using Values = std::vector<double>;
using Members = std::vector<std::uint32_t>;

// Pairs of particles, in either order.
class PairSet {
 public:
  using Pair = std::pair<std::uint32_t, std::uint32_t>;

  void add(std::uint32_t a, std::uint32_t b) { pairs_.emplace_back(std::minmax(a, b)); }
  void finish();  // after the last add
  bool contains(std::uint32_t a, std::uint32_t b) const;
  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::vector<Pair> pairs_;
};

struct Import {
  Configuration system;
  std::map<std::string, double> parameters;  // the State's
  Vec3d default_lengths;                     // of the System's own box
  Members first_of_type;                     // a particle of each
  PairSet angle_arms, angle_ends;
  bool has_harmonic_bonds = false;
  Draft forces = Draft::list({});

  // Pairs of particles whose distance OpenMM takes without the nearest image, one after the other.
  struct PlainPairs {
    Element owner;
    Members ends;
  };
  std::vector<PlainPairs> plain_pairs;
  // A particle on which a Force acts by its unwrapped position.
  struct PlacedParticle {
    Element force;
    std::uint32_t particle;
    std::function<bool(Vec3d shift)> notices;  // a move by these whole edges
  };
  std::vector<PlacedParticle> placed_particles;

  bool is_periodic() const { return system.box.periodic.x != 0; }
  std::uint32_t particle(const Element& row, std::string_view attribute) const;
  // Those of these attributes, which must differ.
  Members particles(const Element& row, const Names& attributes) const;
  // The Force's global parameters, with the State's values where it has them.
  std::map<std::string, double> globals(const Element& force) const;

  // Splits the particles' types, so that each has one set of these values.
  void split_types(const std::function<Values(std::uint32_t particle)>& values_of);
  // The first call sets them, and later ones must agree.
  void set_exclusions(const Element& force, PairSet pairs);
  // It is named after the Force.
  void add_force(const Element& force, std::string_view suffix, Draft table);

 private:
  std::optional<PairSet> exclusions_;
  std::set<std::string> names_;
};

// Terms that are added to one kind of the topology, with a type for each distinct set of values.
class TermGroup {
 public:
  TermGroup(Import& import, std::size_t kind) : import_(import), kind_(kind), first_(terms().types.size()) {}

  void add(const Element& row, std::span<const std::uint32_t> members, const Values& values);
  bool any(const std::function<bool(const Values&)>& test) const;
  // Adds a force on these terms, unless there are none.
  void add_force(const Element& force, std::string_view suffix, Draft table,
                 const std::function<Draft(const Values&)>& params_of);
  // The same for parameters that are the values, in this order.
  void add_force(const Element& force, std::string_view suffix, Draft table, const Names& parameters);

 private:
  Terms& terms() const { return import_.system.topology[kind_]; }

  Import& import_;
  std::size_t kind_, first_;
  std::map<Values, std::uint32_t> types_;
};

// Each member with the next of its term, as pairs.
Members links_in(const Topology& topology, std::size_t kind, std::size_t first_term = 0);

// Allows these beside the attributes that every Force has.
void allow_in_force(const Element& force, Names attributes, const Names& children = {});

// As Draft::set, for a name that the table cannot have yet. It does not search the table.
Draft& append(Draft& table, const std::string& name, Draft value);
Draft table_of(const Names& names, const Values& values);
Draft list_of(std::span<const double> values);

// Begins a pair force's table with the Force's cutoff.
Draft pair_table(const Import& import, const Element& force, const char* kind);
// Adds the Force's switch, and its tail correction if this attribute asks for one.
void add_switch_and_tail(const Import& import, const Element& force, std::string_view tail, Draft& table);

}  // namespace perdure::engine::openmm
