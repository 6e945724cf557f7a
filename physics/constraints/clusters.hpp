#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "physics/system/configuration.hpp"

// Particles that constraints join, directly or through others, make a cluster.
namespace perdure::engine {

inline constexpr std::size_t cluster_links_max = 256;

// The common clusters have code of their own. In a star, each constraint holds the first member.
enum class ClusterShape : std::uint32_t { general, star_of_three, triangle, star_of_two, pair, single };
inline constexpr std::size_t shape_count = 6;

// A constraint, between two members of its cluster.
struct ClusterLink {
  double length2;
  std::uint32_t first, second;
};

// Where a cluster lies in the arrays of Clusters.
struct ClusterPlace {
  std::uint32_t first_member = 0, members = 0, first_link = 0, links = 0;
  std::uint32_t band = 0;  // links further apart in their order share no member

  HD std::uint32_t matrix_size() const { return links * (2 * band + 1); }
};

// All particles that have a mass or a constraint, by the shape of their cluster and then by id.
struct Clusters {
  // Refuses a cluster that is too large, and constraints that contradict each other.
  Clusters(const Terms& constraints, std::span<const Real> masses, std::span<const std::int64_t> ids);

  std::span<const std::uint32_t> members_of(const ClusterPlace& cluster) const {
    return std::span(members).subspan(cluster.first_member, cluster.members);
  }
  std::span<const ClusterLink> links_of(const ClusterPlace& cluster) const {
    return std::span(links).subspan(cluster.first_link, cluster.links);
  }
  // "the particles 4, 5 and 6"
  std::string describe(const ClusterPlace& cluster, std::span<const std::int64_t> ids) const;

  std::array<std::uint32_t, shape_count> counts{};
  std::vector<ClusterPlace> joined;    // all but the single particles
  std::vector<std::uint32_t> members;  // id_index
  std::vector<ClusterLink> links;
};

}  // namespace perdure::engine
