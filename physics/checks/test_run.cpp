#include "physics/checks/test_run.hpp"

#include "runtime/device/gpu.hpp"

namespace perdure::engine::checks {

void simulate(const Model& model, const Snapshot& state, const OpenDevice& open, int poison,
              const std::function<void(Simulation&)>& work) {
  for (int neighbors_needed = 0;;) {
    const std::unique_ptr<Device> device = open();
    Simulation simulation(model, state, neighbors_needed);
    if (Gpu* gpu = as_gpu(*device)) gpu->require_memory(simulation.plan().bytes(Place::device));
    try {
      simulation.start(*device, {.poison = poison});
      return work(simulation);
    } catch (const CapacityOutgrown& outgrown) {
      if (outgrown.needed <= neighbors_needed) throw;
      neighbors_needed = outgrown.needed;
    }
  }
}

}  // namespace perdure::engine::checks
