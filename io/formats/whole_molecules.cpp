#include "io/formats/whole_molecules.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/exact/math.hpp"

namespace perdure::engine {
namespace {

// Between two members of each term of a kind.
void add_links(std::vector<Link>& links, const Topology& topology, std::size_t kind, std::size_t first = 0,
               std::size_t second = 1) {
  const std::vector<std::uint32_t>& members = topology[kind].members;
  for (std::size_t at = 0; at < members.size(); at += term_sizes[kind]) {
    const std::uint32_t a = members[at + first], b = members[at + second];
    links.push_back({std::min(a, b), std::max(a, b)});
  }
}

// A force field may state a Urey-Bradley term as a bond between an angle's ends. In a ring of three, such a
// bond is also the leg of another angle.
std::vector<Link> angle_spans(const Topology& topology) {
  std::vector<Link> spans, legs;
  add_links(spans, topology, term_kind::angles, 0, 2);
  add_links(legs, topology, term_kind::angles, 0, 1);
  add_links(legs, topology, term_kind::angles, 1, 2);
  std::ranges::sort(legs);
  std::erase_if(spans, [&](const Link& span) { return std::ranges::binary_search(legs, span); });
  return spans;
}

// In a triangle of constraints, the one across an obtuse angle.
void add_rigid_spans(std::vector<Link>& spans, const Topology& topology) {
  const Terms& constraints = topology[term_kind::constraints];
  std::vector<Link> links;
  add_links(links, topology, term_kind::constraints);
  std::map<Link, double> squares;  // in both directions
  for (std::size_t k = 0; k < links.size(); ++k) {
    const double length = constraints.values[constraints.types[k]];
    squares[links[k]] = squares[{links[k][1], links[k][0]}] = length * length;
  }
  for (const Link& link : links) {
    for (auto leg = squares.lower_bound({link[0], 0}); leg != squares.end() && leg->first[0] == link[0];
         ++leg) {
      const auto other_leg = squares.find({leg->first[1], link[1]});
      if (other_leg != squares.end() && squares.at(link) > leg->second + other_leg->second)
        spans.push_back(link);
    }
  }
}

}  // namespace

std::vector<Link> chemical_bonds(const Topology& topology) {
  std::vector<Link> bonds, spans = angle_spans(topology);
  add_rigid_spans(spans, topology);
  std::ranges::sort(spans);
  add_links(bonds, topology, term_kind::bonds);
  add_links(bonds, topology, term_kind::constraints);
  std::ranges::sort(bonds);
  bonds.erase(std::unique(bonds.begin(), bonds.end()), bonds.end());
  std::erase_if(bonds, [&](const Link& bond) { return std::ranges::binary_search(spans, bond); });
  return bonds;
}

std::vector<Link> site_links(const Topology& topology) {
  std::vector<Link> links;
  add_links(links, topology, term_kind::virtual_sites);
  return links;
}

WholeMolecules::WholeMolecules(const Configuration& system) : molecules_(system.size(), UINT32_MAX) {
  for (const std::size_t kind : {term_kind::bonds, term_kind::constraints, term_kind::virtual_sites})
    add_links(links_, system.topology, kind);
  std::vector<std::size_t> starts(system.size() + 1);
  for (const Link& link : links_) {
    for (const std::uint32_t end : link) ++starts[end];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> neighbours(2 * links_.size());
  for (const Link& link : links_) {
    neighbours[--starts[link[0]]] = link[1];
    neighbours[--starts[link[1]]] = link[0];
  }
  const auto reach_from = [&](std::uint32_t from) {
    for (std::size_t k = starts[from]; k < starts[from + 1]; ++k) {
      if (molecules_[neighbours[k]] != UINT32_MAX) continue;
      molecules_[neighbours[k]] = molecules_[from];
      tree_.push_back({from, neighbours[k]});
    }
  };
  for (std::uint32_t first = 0; first < system.size(); ++first) {
    if (molecules_[first] != UINT32_MAX) continue;
    molecules_[first] = static_cast<std::uint32_t>(count_++);
    std::size_t next = tree_.size();
    reach_from(first);
    for (; next < tree_.size(); ++next) reach_from(tree_[next][1]);
  }
}

std::vector<Vec3d> WholeMolecules::positions(const Configuration& system) const {
  const Box& box = system.box;
  // The nearest whole numbers of periods.
  const auto periods = [&](Vec3d fractions) {
    Vec3d whole;
    for (int axis = 0; axis < box.dimensions; ++axis)
      whole[axis] = box.periodic[axis] * math::rint(fractions[axis]);
    return whole;
  };
  std::vector<Vec3d> places(system.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = box.to_fractions(system.positions[i] - box.origin);
  for (const auto& edge : tree_) places[edge[1]] += periods(places[edge[0]] - places[edge[1]]);

  struct Molecule {
    Vec3d moment;
    double mass = 0;
    bool is_infinite = false;
  };
  std::vector<Molecule> molecules(count_);
  for (const Link& link : links_)
    molecules[molecules_[link[0]]].is_infinite |= periods(places[link[0]] - places[link[1]]) != Vec3d{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    molecules[molecules_[i]].moment += double{system.masses[i]} * places[i];
    molecules[molecules_[i]].mass += system.masses[i];
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Molecule& molecule = molecules[molecules_[i]];
    const Vec3d centre =
        molecule.is_infinite || molecule.mass == 0 ? places[i] : molecule.moment / molecule.mass;
    places[i] = box.to_cartesian(places[i] - periods(centre - Vec3d{0.5, 0.5, 0.5}));
  }
  return places;
}

}  // namespace perdure::engine
