#pragma once

#include <deque>
#include <functional>

#include "physics/analysis/observed.hpp"
#include "physics/step/workspace.hpp"

namespace perdure::engine {

// A copy of all domains' particles on the leader's device, in id order. Analyses run on that, as they do on a
// system that is not divided.
class GatheredSystem {
 public:
  // Only the leader allocates this registry.
  GatheredSystem(StateRegistry& registry, Workspace& work);

  // While planning. The first returns where the pointer to the copy will be.
  std::byte* const* plan_state(const NamedState& state);
  void plan_shares();
  void finish_plan();

  // On all ranks, each with its own domain. Only the leader calls `use`.
  void show(const Observed& own, const std::function<void(const Observed&)>& use);

 private:
  struct CopiedState {
    const NamedState* state;
    std::byte* values = nullptr;
  };

  void gather(const DeviceRows& rows, void* whole) const;
  const ParticleShare* gather_shares(const Observed& own, ShareUse use) const;

  StateRegistry& registry_;
  Workspace& work_;
  ParticleArrays whole_;
  std::deque<CopiedState> states_;
  ParticleShare* shares_ = nullptr;
  bool has_shares_ = false;
  std::byte* on_host_ = nullptr;
};

}  // namespace perdure::engine
