#pragma once

#include <array>
#include <atomic>

namespace perdure::engine {

class FaultHandler;

// For a process that has several attempts, each on its own thread. What ends one without unwinding ends them
// all, so the first coroner to meet such an ending opens the inquest and tells it in every journal.
// It stands in for the coroners' own handlers, and must outlive them. Nothing here allocates or locks.
class ProcessFaultHandler {
 public:
  static constexpr int coroners_max = 256;

  ProcessFaultHandler();
  ProcessFaultHandler(const ProcessFaultHandler&) = delete;
  ~ProcessFaultHandler();

  // On the attempt's thread.
  void enrol(FaultHandler& coroner);
  void leave(FaultHandler& coroner);

  // Returns to the first thread alone. From then on no coroner is destroyed, and none begins a journal.
  void open(int exit);
  void halt_if_open() const;

  // Only once it is open.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::atomic<FaultHandler*>& seat : coroners_) {
      if (FaultHandler* coroner = seat) visit(*coroner);
    }
  }

 private:
  FaultHandler* nearest() const;

  std::array<std::atomic<FaultHandler*>, coroners_max> coroners_{};
  std::atomic<int> opened_by_ = 0;  // a thread's id
};

}  // namespace perdure::engine
