#pragma once

#include <functional>

#include "physics/constraints/solver.hpp"

namespace perdure::engine {

// Solves one cluster at a time on the host, before a run starts. Particles without a mass are frozen.
class HostSolver {
 public:
  HostSolver(const Clusters& clusters, const Box& box, std::span<const Real> masses)
      : clusters_(clusters), box_(box), masses_(masses) {}

  HostSolver& load(const ClusterPlace& cluster, const std::function<Vec3d(std::uint32_t id_index)>& position);
  // Each of the next two needs a `load` of its own.
  bool is_independent();
  // Leaves the parts of its members' velocities that the constraints allow, where a run will put the members.
  // Returns how many degrees of freedom they lose.
  int project(std::span<Vec3> velocities);

 private:
  const Clusters& clusters_;
  const Box& box_;
  std::span<const Real> masses_;
  std::vector<MemberState> members_;
  std::vector<LinkState> links_;
  std::vector<Real> entries_;
  Solver<GeneralShape> solver_{};
};

}  // namespace perdure::engine
