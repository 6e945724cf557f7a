#include "physics/constraints/host_solver.hpp"

#include "physics/system/nearest_image.hpp"

namespace perdure::engine {

HostSolver& HostSolver::load(const ClusterPlace& cluster,
                             const std::function<Vec3d(std::uint32_t)>& position) {
  const auto members = clusters_.members_of(cluster);
  const auto links = clusters_.links_of(cluster);
  members_.clear();
  for (const std::uint32_t i : members)
    members_.push_back({.id_index = i, .inverse_mass = masses_[i] != 0 ? 1 / masses_[i] : 0});
  links_.resize(links.size());
  entries_.resize(cluster.matrix_size());
  solver_ = {GeneralShape::of(cluster, links.data(), members_.data(), links_.data(), entries_.data())};
  solver_.each_link([&](int k) {
    const Vec3d apart = position(members[links[k].first]) - position(members[links[k].second]);
    links_[k] = LinkState::of(nearest_image(box_, apart), links[k].length2);
  });
  return *this;
}

// A constraint that follows from earlier ones leaves only rounding errors of its pivot. Masses would blur
// that.
bool HostSolver::is_independent() {
  constexpr Real share_min = 1e-5f;
  for (MemberState& member : members_) member.inverse_mass = member.inverse_mass != 0 ? 1 : 0;
  solver_.factor();
  bool is_independent = true;
  solver_.each_link([&](int k) {
    const Real share = 1 / (solver_.matrix(k, k) * dot(links_[k].bond, links_[k].bond));
    is_independent &= solver_.is_idle(k) || share > share_min;
  });
  return is_independent;
}

int HostSolver::project(std::span<Vec3> velocities) {
  int lost = 0;
  solver_.each_link([&](int k) { lost += solver_.is_idle(k) ? 0 : 1; });
  if (!solver_.correct_moves(true)) return lost;  // the run will say so
  solver_.each_link([&](int k) { links_[k].bond = links_[k].moved; });
  for (MemberState& member : members_) member.velocity = velocities[member.id_index];
  solver_.project(&MemberState::velocity);
  for (const MemberState& member : members_) {
    if (is_finite(member.velocity)) velocities[member.id_index] = member.velocity;
  }
  return lost;
}

}  // namespace perdure::engine
