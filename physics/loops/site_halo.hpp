#pragma once

#include "physics/loops/site_job.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

class Domain;

// A particle's force comes from its neighbours' sites too. So a ghost's site is evaluated by its owner, who
// then sends what the kernel has left there.
class SiteHalo {
 public:
  SiteHalo(StateRegistry& registry, Domain& domain);

  // The gradients, and for shares the neighbours too.
  void share(Device& device, const SiteArrays& arrays, bool with_neighbors) const;

 private:
  Domain& domain_;
  std::uint32_t* longest_ = nullptr;
};

}  // namespace perdure::engine
