#pragma once

#include <vector>

#include "physics/forces/force.hpp"
#include "physics/forces/host_site.hpp"

namespace perdure::engine::checks {

// A particle of the system with its neighbours, on the host, for asking a site kernel what it would do.
class Neighborhood {
 public:
  struct Member {
    std::uint32_t id_index;
    Vec3 separation;  // from the centre
  };
  using Answer = HostSite::Answer;  // with a gradient for each member

  Neighborhood(const SystemView& system, std::uint32_t centre, Real cutoff);

  // For these members, of which the kernel sees those within the cutoff.
  Answer ask(const Force& force, std::size_t entry, const std::vector<Member>& shown, const Step& step) const;

  std::vector<Member> members;  // in id order

 private:
  const SystemView& system_;
  std::uint32_t centre_;
  Real cutoff_;
  Geometry geometry_;
};

}  // namespace perdure::engine::checks
