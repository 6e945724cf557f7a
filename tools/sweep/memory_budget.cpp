#include "tools/sweep/memory_budget.hpp"

#include "runtime/os/host.hpp"
#include "runtime/os/launcher.hpp"
#include "runtime/os/signals.hpp"

namespace perdure::engine {
namespace {

// A fifth is left for what no plan holds: the libraries, the driver and the plan that waits.
std::size_t usable_part(std::size_t bytes) { return bytes / 5 * 4; }

// The driver rounds each allocation up to 2 MiB.
constexpr std::size_t gpu_bytes_of_a_stream = std::size_t{4} << 20;

}  // namespace

MemoryBudget::Load MemoryBudget::capacity_here(std::size_t particles) {
  return {usable_part(host_memory_limit().bytes), 0, particles};
}

bool MemoryBudget::is_closed() const { return closed_ || stop_signal() != 0; }

MemoryBudget::Reservation::~Reservation() {
  if (!load_) return;
  const std::lock_guard lock(budget_.mutex_);
  budget_.taken_.host_bytes -= load_->host_bytes;
  budget_.taken_.gpu_bytes -= load_->gpu_bytes;
  budget_.taken_.particles -= load_->particles;
  --budget_.admitted_;
  budget_.released_.notify_all();
}

bool MemoryBudget::Reservation::admit(const PlannedSimulation& planned) {
  return admit(
      {host_bytes_of(planned, budget_.on_gpu_) + planned.checkpoint_bytes,
       budget_.on_gpu_ ? planned.simulation->memory_plan().bytes(Place::device) + gpu_bytes_of_a_stream : 0,
       planned.particles});
}

bool MemoryBudget::Reservation::admit(const Load& load) {
  const auto with_it = [&] {
    return Load{budget_.taken_.host_bytes + load.host_bytes, budget_.taken_.gpu_bytes + load.gpu_bytes,
                budget_.taken_.particles + load.particles};
  };
  std::unique_lock lock(budget_.mutex_);
  budget_.released_.wait(lock, [&] {
    const Load all = with_it(), most = budget_.most_;
    const bool fits = all.host_bytes <= most.host_bytes && all.gpu_bytes <= most.gpu_bytes &&
                      all.particles <= most.particles;
    return fits || budget_.admitted_ == 0;  // a run that is alone is admitted, and checks its own memory
  });
  if (budget_.is_closed()) return false;
  budget_.taken_ = with_it();
  ++budget_.admitted_;
  load_ = load;
  return true;
}

void MemoryBudget::Reservation::opened(Device& device) {
  if (const Gpu* gpu = as_gpu(device)) {
    const int gpus = std::max(gpu->identity().assigned, 1);
    const int ranks_on_it = (ranks_on_node(process_environment()) + gpus - 1) / gpus;
    const std::lock_guard lock(budget_.mutex_);
    if (budget_.admitted_ == 1)
      budget_.most_.gpu_bytes = usable_part(gpu->identity().free_bytes) / ranks_on_it;
  }
  admission_.unlock();
}

}  // namespace perdure::engine
