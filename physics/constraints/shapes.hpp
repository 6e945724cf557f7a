#pragma once

#include "physics/constraints/clusters.hpp"

// Where the solver keeps its numbers, and how it loops over them: in registers for the common clusters, and
// in planned memory for the others.
namespace perdure::engine {

struct MemberState {
  std::uint32_t id_index, slot;
  Real inverse_mass;  // 0 if it is frozen
  Vec3 velocity, move;
  Vec3 free_move;  // without the constraints
  Vec3d impulse;   // the mass times what the constraints add to that
};

struct LinkState {
  Vec3 bond;       // from the second member to the first, before they move
  Vec3 direction;  // of the constraint's force
  Vec3 moved;      // the bond after the moves
  Real length2;
  Real excess;   // of the bond's square over length2
  Real amount;   // the right-hand side, and then the solution
  double total;  // of the amounts so far

  HD static LinkState of(Vec3 bond, Real length2, Real excess) {
    return {bond, bond, bond, length2, excess, 0, 0};
  }
  HD static LinkState of(Vec3d bond, double length2) {
    return of(bond.as<Real>(), static_cast<Real>(length2), static_cast<Real>(dot(bond, bond) - length2));
  }
};

// The threads that a GPU gives a small cluster.
HD constexpr int lanes_for(int members) { return members == 3 ? 4 : members; }

template <int member_count, int link_count>
struct SmallShape {
  static constexpr int members = member_count, links = link_count, band = link_count;
  static constexpr int room = links > 0 ? links : 1;

  MemberState member[members];
  LinkState link[room];
  Real entries[room][room];

  // The third link of a triangle closes it.
  HD static constexpr int first(int k) { return k + 1 < members ? 0 : 1; }
  HD static constexpr int second(int k) { return k + 1 < members ? k + 1 : 2; }
  HD Real& matrix(int row, int column) { return entries[row][column]; }

  template <class Body>
  HD static void each_member(const Body& body) {
    PERDURE_UNROLL
    for (int i = 0; i < members; ++i) body(i);
  }
  // Those of the links from `begin` to before `end` that exist.
  template <class Body>
  HD static void links_in(int begin, int end, const Body& body) {
    PERDURE_UNROLL
    for (int k = 0; k < room; ++k) {
      if (k < links && k >= begin && k < end) body(k);
    }
  }
};

struct GeneralShape {
  int members, links, band;
  const ClusterLink* ends;
  MemberState* member;
  LinkState* link;
  Real* entries;

  HD static GeneralShape of(const ClusterPlace& cluster, const ClusterLink* ends, MemberState* member,
                            LinkState* link, Real* entries) {
    return {static_cast<int>(cluster.members),
            static_cast<int>(cluster.links),
            static_cast<int>(cluster.band),
            ends,
            member,
            link,
            entries};
  }

  HD int first(int k) const { return static_cast<int>(ends[k].first); }
  HD int second(int k) const { return static_cast<int>(ends[k].second); }
  HD Real& matrix(int row, int column) const { return entries[2 * band * row + band + column]; }

  template <class Body>
  HD void each_member(const Body& body) const {
    for (int i = 0; i < members; ++i) body(i);
  }
  template <class Body>
  HD void links_in(int begin, int end, const Body& body) const {
    for (int k = math::max(begin, 0); k < math::min(end, links); ++k) body(k);
  }
};

}  // namespace perdure::engine
