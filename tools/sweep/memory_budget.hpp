#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "tools/run/sweep_context.hpp"

namespace perdure::engine {

// The memory that the runs of one process share. They are admitted one at a time, so that at most one run
// holds a plan while it waits.
class MemoryBudget {
 public:
  struct Load {
    std::size_t host_bytes = 0, gpu_bytes = 0, particles = 0;
  };

  // The GPU's part of `most` is learnt from the first run.
  MemoryBudget(bool on_gpu, Load most) : on_gpu_(on_gpu), most_(most) {}
  static Load capacity_here(std::size_t particles);

  // From now on nothing is admitted.
  void close() { closed_ = true; }
  bool is_closed() const;

  // One attempt's part of the budget. It must outlive the attempt. The constructor waits until the attempt
  // before has its device.
  class Reservation final : public SweepContext {
   public:
    explicit Reservation(MemoryBudget& budget) : budget_(budget), admission_(budget.admission_) {}
    ~Reservation() override;

    ProcessFaultHandler& process_handler() override { return budget_.process_handler_; }
    bool admit(const PlannedSimulation& planned) override;
    bool admit(const Load& load);
    void opened(Device& device) override;

   private:
    MemoryBudget& budget_;
    std::unique_lock<std::mutex> admission_;
    std::optional<Load> load_;
  };

 private:
  ProcessFaultHandler process_handler_;
  const bool on_gpu_;
  std::atomic<bool> closed_ = false;
  std::mutex admission_, mutex_;
  std::condition_variable released_;
  int admitted_ = 0;
  Load taken_, most_;
};

}  // namespace perdure::engine
