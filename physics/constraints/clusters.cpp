#include "physics/constraints/clusters.hpp"

#include <algorithm>

#include "physics/system/memberships.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::uint32_t no_place = UINT32_MAX;

// Collects one cluster at a time, breadth first, so that links that share a member lie close in their order.
class Walk {
 public:
  Walk(const Terms& constraints, std::span<const std::int64_t> ids)
      : constraints_(constraints), ids_(ids), ends_(ids.size(), constraints), places_(ids.size(), no_place) {
    for (std::uint32_t i = 0; i < ids.size(); ++i) {
      std::sort(ends_.places.begin() + ends_.starts[i], ends_.places.begin() + ends_.starts[i + 1],
                [&](std::uint32_t a, std::uint32_t b) { return partner(a) < partner(b); });
    }
  }

  bool is_constrained(std::uint32_t i) const { return ends_.starts[i] != ends_.starts[i + 1]; }
  bool has_seen(std::uint32_t i) const { return places_[i] != no_place; }

  void from(std::uint32_t root) {
    members = {root};
    links.clear();
    places_[root] = 0;
    for (std::uint32_t place = 0; place < members.size(); ++place) {
      for (std::uint32_t k = ends_.starts[members[place]]; k < ends_.starts[members[place] + 1]; ++k)
        follow(place, ends_.places[k]);
    }
  }
  void again_from(std::uint32_t root) {
    for (const std::uint32_t member : members) places_[member] = no_place;
    from(root);
  }

  std::vector<std::uint32_t> members;
  std::vector<ClusterLink> links;

 private:
  std::uint32_t partner(std::uint32_t end) const { return constraints_.members[end ^ 1]; }

  void follow(std::uint32_t place, std::uint32_t end) {
    const std::uint32_t other = partner(end);
    const std::int64_t id = ids_[members[place]];
    if (other == members[place]) refuse_input("a constraint joins particle {} to itself", id);
    if (!has_seen(other)) {
      places_[other] = static_cast<std::uint32_t>(members.size());
      members.push_back(other);
    }
    if (places_[other] < place) return;
    const double length = constraints_.values[constraints_.types[end / 2]];
    if (!(length > 0))
      refuse_input("the constraint between particles {} and {} has the length {:g}", id, ids_[other], length);
    const ClusterLink link{length * length, place, places_[other]};
    if (links.empty() || links.back().first != link.first || links.back().second != link.second) {
      links.push_back(link);
    } else if (links.back().length2 != link.length2) {
      refuse_input("particles {} and {} have two constraints of different lengths", id, ids_[other]);
    }
    if (links.size() > cluster_links_max) {
      refuse_input(
          "particle {} is in a cluster of over {} constraints, which is the limit. Constrain fewer bonds, "
          "such as only those to hydrogen",
          id, cluster_links_max);
    }
  }

  const Terms& constraints_;
  std::span<const std::int64_t> ids_;
  Memberships ends_;
  std::vector<std::uint32_t> places_;  // of each particle in its cluster
};

// Leaves the walk in the order that the shape needs.
ClusterShape arrange(Walk& walk) {
  const std::size_t links = walk.links.size();
  if (links == 1) return ClusterShape::pair;
  if (links == 3 && walk.members.size() == 3) return ClusterShape::triangle;
  const std::uint32_t centre = walk.links.back().first;
  const auto holds_centre = [&](const ClusterLink& link) {
    return link.first == centre || link.second == centre;
  };
  if (links <= 3 && std::ranges::all_of(walk.links, holds_centre)) {
    walk.again_from(walk.members[centre]);
    return links == 2 ? ClusterShape::star_of_two : ClusterShape::star_of_three;
  }
  walk.again_from(walk.members.back());  // the band is narrowest from a far end
  return ClusterShape::general;
}

std::uint32_t band_of(const Walk& walk) {
  std::vector<std::uint32_t> first_links(walk.members.size(), no_place);
  std::uint32_t band = 0;
  for (std::uint32_t k = 0; k < walk.links.size(); ++k) {
    for (const std::uint32_t member : {walk.links[k].first, walk.links[k].second}) {
      first_links[member] = std::min(first_links[member], k);
      band = std::max(band, k - first_links[member]);
    }
  }
  return band;
}

std::uint32_t count_of(const auto& values) { return static_cast<std::uint32_t>(values.size()); }

}  // namespace

Clusters::Clusters(const Terms& constraints, std::span<const Real> masses,
                   std::span<const std::int64_t> ids) {
  Walk walk(constraints, ids);
  std::array<std::vector<std::uint32_t>, shape_count> roots;
  for (std::uint32_t i = 0; i < ids.size(); ++i) {
    if (!walk.is_constrained(i) && masses[i] != 0) roots.back().push_back(i);
    if (!walk.is_constrained(i) || walk.has_seen(i)) continue;
    walk.from(i);
    const ClusterShape shape = arrange(walk);
    roots[static_cast<std::size_t>(shape)].push_back(walk.members.front());
  }

  Walk in_order(constraints, ids);
  for (std::size_t shape = 0; shape + 1 < shape_count; ++shape) {
    for (const std::uint32_t root : roots[shape]) {
      in_order.from(root);
      joined.push_back({count_of(members), count_of(in_order.members), count_of(links),
                        count_of(in_order.links), band_of(in_order)});
      members.insert(members.end(), in_order.members.begin(), in_order.members.end());
      links.insert(links.end(), in_order.links.begin(), in_order.links.end());
    }
  }
  members.insert(members.end(), roots.back().begin(), roots.back().end());
  for (std::size_t shape = 0; shape < shape_count; ++shape) counts[shape] = count_of(roots[shape]);
}

std::string Clusters::describe(const ClusterPlace& cluster, std::span<const std::int64_t> ids) const {
  std::vector<std::int64_t> sorted;
  for (const std::uint32_t member : members_of(cluster)) sorted.push_back(ids[member]);
  std::ranges::sort(sorted);
  std::string text = "the particles ";
  for (std::size_t k = 0; k < sorted.size(); ++k)
    text += (k == 0 ? "" : k + 1 < sorted.size() ? ", " : " and ") + std::to_string(sorted[k]);
  return text;
}

}  // namespace perdure::engine
