#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/device/mail.hpp"
#include "runtime/device/threads.hpp"
#include "runtime/state/memory.hpp"

namespace perdure::engine {

// In a GPU's graph, each branch's launches run beside those of the others, until a launch joins them all.
// Those in the `background` give way to the rest. Elsewhere all run in their order.
enum class Branch { main, side, background, joined };

// One launch of a GPU kernel that has one argument.
struct KernelLaunch {
  const char* name;
  const void* kernel;
  std::uint32_t blocks, block;
  bool awaits_earlier;  // it calls await_earlier_launches, and so may start before they end
  std::span<const std::byte> argument;
  Branch branch = Branch::main;
};

// Where a simulation's arrays live and its loops run. Work is queued in order. One thread makes all calls.
class Device : public Memory {
 public:
  bool is_gpu() const { return is_gpu_; }
  ThreadTeam& team() { return team_; }      // of the CPU back end
  void* stream() const { return stream_; }  // a cudaStream_t

  virtual void synchronize() = 0;
  // Within the memory of this process's devices.
  virtual void copy(void* to, const void* from, std::size_t bytes) { upload(to, from, bytes); }

  // For a GPU. `load` returns the architecture that the kernel was compiled for, such as 90.
  virtual int load(const char* /*name*/, const void* /*kernel*/) { return 0; }
  virtual void launch(const KernelLaunch& /*launch*/) {}
  // Around any other launch. The name outlives the device. When kernels are checked, `launched` waits.
  virtual void launching(const char* kernel) = 0;
  virtual void launched() = 0;
  // Around launches that are likely to come again with the same arguments. A GPU then runs them as a graph.
  virtual void begin_series() {}
  virtual void end_series() {}
  virtual bool is_in_series() const { return false; }
  // Of the coming launches.
  void set_branch(Branch branch) { branch_ = branch; }
  Branch branch() const { return branch_; }
  // Whether it pays to queue work before the results of earlier work are known.
  virtual bool runs_ahead() const { return false; }

  // How many simulations of this process work on the same hardware, this one included.
  virtual int sharers() const { return 1; }
  // The step that the coming launches belong to, for the message about a fault.
  void set_step(std::int64_t step) { step_ = step; }
  std::int64_t step() const { return step_; }

  // As kernels see it.
  virtual volatile Mailbox* mailbox() = 0;
  std::uint32_t last_ticket() const { return ticket_; }
  std::uint32_t next_ticket() { return ++ticket_; }
  // Waits until a kernel has posted this ticket, but not for later work.
  virtual Mailbox::Message await_mail(std::uint32_t ticket) = 0;

 protected:
  Device(bool is_gpu, ThreadCount threads) : is_gpu_(is_gpu), team_(threads) {}
  void set_stream(void* stream) { stream_ = stream; }

 private:
  bool is_gpu_;
  ThreadTeam team_;
  void* stream_ = nullptr;
  std::int64_t step_ = 0;
  Branch branch_ = Branch::main;
  std::uint32_t ticket_ = 0;
};

// While it lasts, the device's launches go to a branch.
class OnBranch {
 public:
  OnBranch(Device& device, Branch branch) : device_(device) { device.set_branch(branch); }
  OnBranch(const OnBranch&) = delete;
  OnBranch& operator=(const OnBranch&) = delete;
  ~OnBranch() { device_.set_branch(Branch::main); }

 private:
  Device& device_;
};

std::unique_ptr<Device> open_cpu(ThreadCount threads);

}  // namespace perdure::engine
