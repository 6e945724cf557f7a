#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/state/memory.hpp"

namespace perdure::engine {

// Where a simulation's arrays live and its loops run. Work is queued in order. One thread makes all calls.
class Device : public Memory {
 public:
  bool is_gpu() const { return is_gpu_; }
  int threads() const { return threads_; }  // of the CPU back end
  void* stream() const { return stream_; }  // a cudaStream_t

  virtual void synchronize() = 0;

  // Around every launch. The name outlives the device. When kernels are checked, `launched` waits.
  virtual void launching(const char* kernel) = 0;
  virtual void launched() = 0;
  virtual bool checks_kernels() const { return false; }
  // How many simulations of this process work on the same hardware, this one included.
  virtual int sharers() const { return 1; }
  // The step that the coming launches belong to, for the message about a fault.
  void set_step(std::int64_t step) { step_ = step; }
  std::int64_t step() const { return step_; }

  // A word in which a running kernel can report to the host. Its high half holds a ticket, which numbers the
  // launch, and its low half the message.
  virtual volatile std::uint64_t* mailbox() = 0;
  std::uint32_t next_ticket() { return ++ticket_; }
  // Waits until a kernel has posted this ticket, but not for that kernel to end. Returns the message.
  virtual std::uint32_t await_mail(std::uint32_t ticket) = 0;

 protected:
  Device(bool is_gpu, int threads) : is_gpu_(is_gpu), threads_(threads) {}
  void set_stream(void* stream) { stream_ = stream; }

 private:
  bool is_gpu_;
  int threads_;
  void* stream_ = nullptr;
  std::int64_t step_ = 0;
  std::uint32_t ticket_ = 0;
};

std::unique_ptr<Device> open_cpu(int threads);

}  // namespace perdure::engine
