#pragma once

#include <array>
#include <atomic>

namespace perdure::engine {

class FaultHandler;

// Handles crashes and fatal GPU errors for a process that runs several attempts, each on its own thread. Such
// a fault ends them all, so the first FaultHandler to meet one writes it into every attempt's journal. This
// object must outlive the FaultHandlers. Nothing here allocates or locks.
class ProcessFaultHandler {
 public:
  static constexpr int handlers_max = 256;

  ProcessFaultHandler();
  ProcessFaultHandler(const ProcessFaultHandler&) = delete;
  ~ProcessFaultHandler();

  // Call these on the attempt's own thread.
  void add(FaultHandler& handler);
  void remove(FaultHandler& handler);

  // Only the first thread to call this returns. From then on no handler is destroyed, and none begins a
  // journal.
  void begin_exit(int exit);
  void halt_if_exiting() const;

  // Safe only after begin_exit.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::atomic<FaultHandler*>& slot : handlers_) {
      if (FaultHandler* handler = slot) visit(*handler);
    }
  }

 private:
  FaultHandler* nearest() const;

  std::array<std::atomic<FaultHandler*>, handlers_max> handlers_{};
  std::atomic<int> exiting_thread_ = 0;  // a thread's id
};

}  // namespace perdure::engine
