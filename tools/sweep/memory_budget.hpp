#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "tools/run/sweep_context.hpp"

namespace perdure::engine {

// The memory that the runs of one process share. They come in one at a time, so that only one plan waits.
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

  // One attempt's place, which must outlive it. Making one waits for the attempt before to have its device.
  class Reservation final : public SweepContext {
   public:
    explicit Reservation(MemoryBudget& room) : room_(room), door_(room.door_) {}
    ~Reservation() override;

    ProcessFaultHandler& inquest() override { return room_.inquest_; }
    bool admit(const PlannedSimulation& planned) override;
    bool admit(const Load& load);
    void opened(Device& device) override;

   private:
    MemoryBudget& room_;
    std::unique_lock<std::mutex> door_;
    std::optional<Load> load_;
  };

 private:
  ProcessFaultHandler inquest_;
  const bool on_gpu_;
  std::atomic<bool> closed_ = false;
  std::mutex door_, mutex_;
  std::condition_variable emptier_;
  int seated_ = 0;
  Load taken_, most_;
};

}  // namespace perdure::engine
