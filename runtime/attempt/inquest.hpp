#pragma once

#include <array>
#include <atomic>

namespace perdure {

class Coroner;

// For a process that has several attempts, each on its own thread. What ends one without unwinding ends them
// all, so the first coroner to meet such an ending opens the inquest and tells it in every journal.
// It stands in for the coroners' own handlers, and must outlive them. Nothing here allocates or locks.
class Inquest {
 public:
  static constexpr int coroners_max = 256;

  Inquest();
  Inquest(const Inquest&) = delete;
  ~Inquest();

  // On the attempt's thread.
  void enrol(Coroner& coroner);
  void leave(Coroner& coroner);

  // Returns to the first thread alone. From then on no coroner is destroyed, and none begins a journal.
  void open(int exit);
  void halt_if_open() const;

  // Only once it is open.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::atomic<Coroner*>& seat : coroners_) {
      if (Coroner* coroner = seat) visit(*coroner);
    }
  }

 private:
  Coroner* nearest() const;

  std::array<std::atomic<Coroner*>, coroners_max> coroners_{};
  std::atomic<int> opened_by_ = 0;  // a thread's id
};

}  // namespace perdure
