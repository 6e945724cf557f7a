#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace perdure::engine {

// Where a simulation's arrays live and its loops run. Work is queued in order. One thread makes all calls.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  bool is_gpu() const { return is_gpu_; }
  int threads() const { return threads_; }  // of the CPU back end
  void* stream() const { return stream_; }  // a cudaStream_t

  // Aligned to 256 bytes, and held until the device is destroyed.
  virtual void* allocate(std::size_t bytes) = 0;
  // Host memory for downloads; pinned where that works.
  virtual void* allocate_host(std::size_t bytes) = 0;

  // `from` may be reused as soon as this returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  // Waits for the queued work and for the copy.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, int byte, std::size_t bytes) = 0;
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

  // A word by which a running kernel tells the host something: a ticket in the high half, news in the low.
  virtual volatile std::uint64_t* mailbox() = 0;
  // Waits until a kernel has posted this ticket, but not for that kernel to end. Returns the news.
  virtual std::uint32_t await_mail(std::uint32_t ticket) = 0;

 protected:
  Device(bool is_gpu, int threads) : is_gpu_(is_gpu), threads_(threads) {}
  void set_stream(void* stream) { stream_ = stream; }

 private:
  bool is_gpu_;
  int threads_;
  void* stream_ = nullptr;
  std::int64_t step_ = 0;
};

std::unique_ptr<Device> open_cpu(int threads);

}  // namespace perdure::engine
