#include "runtime/device/cuda/cuda_gpu.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "runtime/device/cuda/faults.hpp"
#include "runtime/device/cuda/graph_cache.hpp"
#include "runtime/device/cuda/kernel_timer.hpp"
#include "runtime/device/memory_fit.hpp"

// A minimal toolkit lacks NVTX, and then a profile lacks only our names for the kernels.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static void nvtxRangePushA(const char*) {}
static void nvtxRangePop() {}
#endif

namespace perdure::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t alignment = 256;
constexpr std::size_t staging_bytes = 65536;

constexpr std::size_t aligned(std::size_t bytes) {
  return (std::max<std::size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
}

std::atomic<int> gpus_open = 0;  // more than one in a sweep, each with a thread

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(CudaSeam seam) : seam_(std::move(seam)) {
    PERDURE_CUDA_CHECK(seam_, cudaSetDevice, seam_.gpu.index);
    load(nullptr, any_kernel());
    PERDURE_CUDA_CHECK(seam_, cudaStreamCreateWithFlags, &queue_, cudaStreamNonBlocking);
    set_stream(queue_);
    graphs_.emplace(seam_, queue_);
    open_mailbox();
    seam_.gpu.free_bytes = free_bytes();
    seam_.started = true;
    ++gpus_open;
  }

  ~CudaGpu() override {
    --gpus_open;
    // Leaving with work in flight can harm other MPS clients.
    PERDURE_CUDA_ATTEMPT(seam_, cudaStreamSynchronize, queue_);
    timer_.reset();
    graphs_.reset();
    for (void* block : device_blocks_) PERDURE_CUDA_ATTEMPT(seam_, cudaFree, block);
    for (void* block : pinned_blocks_) PERDURE_CUDA_ATTEMPT(seam_, cudaFreeHost, block);
    for (void* block : pageable_blocks_) std::free(block);
    PERDURE_CUDA_ATTEMPT(seam_, cudaStreamDestroy, queue_);
  }

  const GpuIdentity& identity() const override { return seam_.gpu; }

  void require_memory(std::size_t bytes) override {
    await_gpu_memory(
        seam_.gpu, bytes, [this] { return free_bytes(); }, 5s);
  }

  void* allocate(std::size_t bytes) override {
    void* block = nullptr;
    PERDURE_CUDA_CHECK(seam_, cudaMalloc, &block, std::max<std::size_t>(bytes, 1));
    return device_blocks_.emplace_back(block);
  }

  void* allocate_host(std::size_t bytes) override {
    if (void* block = pin(aligned(bytes))) return block;
    void* block = std::aligned_alloc(alignment, aligned(bytes));
    if (!block)
      fail(Exit::does_not_fit, "the plan needs {} of host memory, which this host cannot give",
           mebibytes(bytes));
    return pageable_blocks_.emplace_back(block);
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    break_series();
    // A small upload goes through pinned memory of our own, and so need not wait for the queue.
    const bool stage = staging_ && bytes <= staging_bytes / 4;
    if (stage) {
      if (staged_ + bytes > staging_bytes) synchronize();
      from = std::memcpy(staging_ + staged_, from, bytes);
      staged_ += aligned(bytes);
    }
    PERDURE_CUDA_CHECK(seam_, cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, queue_);
    if (!stage) synchronize();
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    break_series();
    if (bytes > 0)
      PERDURE_CUDA_CHECK(seam_, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, queue_);
    synchronize();
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    break_series();
    if (bytes > 0)
      PERDURE_CUDA_CHECK(seam_, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice, queue_);
  }

  void fill(void* to, int byte, std::size_t bytes) override {
    break_series();
    if (bytes > 0) PERDURE_CUDA_CHECK(seam_, cudaMemsetAsync, to, byte, bytes, queue_);
  }

  void synchronize() override {
    break_series();
    PERDURE_CUDA_CHECK(seam_, cudaStreamSynchronize, queue_);
    staged_ = 0;
  }

  int load(const char* name, const void* kernel) override {
    cudaFuncAttributes attributes{};
    seam_.kernel = name;
    PERDURE_CUDA_CHECK(seam_, cudaFuncGetAttributes, &attributes, kernel);
    seam_.kernel = nullptr;
    return attributes.ptxVersion;
  }

  void launch(const KernelLaunch& launch) override {
    if (is_in_series_) return series_.add(launch);
    launching(launch.name);
    void* argument = const_cast<std::byte*>(launch.argument.data());
    cudaLaunchKernel(launch.kernel, dim3(launch.blocks), dim3(launch.block), &argument, 0, queue_);
    launched();  // which reads the error
  }

  // A graph would hide its kernels from the checks, the timer and a profiler.
  void begin_series() override { is_in_series_ = !checking_ && !timing_ && !profiled_; }

  bool is_in_series() const override { return is_in_series_; }

  void end_series() override {
    if (is_in_series_ && graphs_.value().launch(series_)) series_.clear();
    break_series();
  }

  void launching(const char* kernel) override {
    break_series();
    CudaSeam::halt_if_lost();
    if (timing_ || profiled_) nvtxRangePushA(kernel);
    if (timing_) timer_->begin(kernel);
    seam_.kernel = kernel;
    if (checking_) seam_.checked_step = step();
  }

  void launched() override {
    PERDURE_CUDA_CHECK(seam_, cudaGetLastError);
    if (timing_) timer_->end();
    if (timing_ || profiled_) nvtxRangePop();
    if (checking_) synchronize();
    seam_.kernel = nullptr;
    seam_.checked_step.reset();
  }

  bool runs_ahead() const override { return !checking_; }
  int sharers() const override { return gpus_open.load(std::memory_order_relaxed); }

  volatile Mailbox* mailbox() override { return mailbox_on_device_; }

  Mailbox::Message await_mail(std::uint32_t ticket) override {
    Mailbox copy{};
    if (mailbox_on_host_) {
      watch_mailbox(ticket);
    } else {
      download(&copy, mailbox_on_device_, sizeof copy);
    }
    Mailbox::Message message{};
    if (!(mailbox_on_host_ ? mailbox_on_host_ : &copy)->read(ticket, message))
      fail(Exit::bug, "the GPU is idle, yet no kernel posted ticket {}. Please report this", ticket);
    return message;
  }

  void check(const char* call, int result) override {
    seam_.check(call, [result] { return result; });
  }

  void check_kernels(bool on) override {
    if (on && !checking_) synchronize();  // or the next kernel would be blamed for an earlier one's fault
    checking_ = on;
  }

  void time_kernels(bool on) override {
    if (on && !timer_) timer_.emplace(seam_, queue_);
    timing_ = on;
  }

  std::vector<KernelTime> kernel_times() override {
    return timer_ ? timer_->times() : std::vector<KernelTime>();
  }

  void provoke(GpuFault fault, double stall_seconds) override {
    launching(fault_kernel_name(fault));
    launch_fault(fault, stall_seconds, queue_);
    launched();
  }

 private:
  // Makes the launches of the series one by one, as before anything that a graph cannot hold.
  void break_series() {
    if (!std::exchange(is_in_series_, false)) return;
    for (std::size_t index = 0; index < series_.size(); ++index) launch(series_[index]);
    series_.clear();
  }

  std::size_t free_bytes() {
    std::size_t free = 0, total = 0;
    PERDURE_CUDA_CHECK(seam_, cudaMemGetInfo, &free, &total);
    return free;
  }

  // Null if pinning fails while the context still works.
  void* pin(std::size_t bytes) {
    if (!can_pin_) return nullptr;
    void* block = nullptr;
    const int code = PERDURE_CUDA_ATTEMPT(seam_, cudaHostAlloc, &block, bytes, cudaHostAllocMapped);
    if (code == 0) return pinned_blocks_.emplace_back(block);
    can_pin_ = false;
    PERDURE_CUDA_ATTEMPT(seam_, cudaGetLastError);  // or the next launch would report it
    fill(allocate(alignment), 0, alignment);
    synchronize();
    warn(
        fmt::format("pinning {} of host memory failed with CUDA error {}, but the GPU works: going on with "
                    "pageable memory, which is slower",
                    mebibytes(bytes), code));
    return nullptr;
  }

  void open_mailbox() {
    static_assert(sizeof(Mailbox) <= alignment);
    void* on_device = nullptr;
    if (void* on_host = pin(alignment + staging_bytes)) {
      PERDURE_CUDA_CHECK(seam_, cudaHostGetDevicePointer, &on_device, on_host, 0);
      mailbox_on_host_ = new (on_host) Mailbox{};
      staging_ = static_cast<std::byte*>(on_host) + alignment;
    } else {
      on_device = allocate(alignment);
      fill(on_device, 0, alignment);
    }
    mailbox_on_device_ = static_cast<Mailbox*>(on_device);
  }

  bool is_idle() { return PERDURE_CUDA_CHECK(seam_, cudaStreamQuery, queue_); }

  // Returns once the ticket is there, or once nothing is left that could post it. A kernel that
  // faulted posts nothing, so the driver is asked too; but seldom, as that takes microseconds.
  void watch_mailbox(std::uint32_t ticket) {
    const Clock::time_point start = Clock::now();
    for (Clock::duration next_query = 1ms;;) {
      if (Mailbox::Message message{}; mailbox_on_host_->read(ticket, message)) return;
      if (sharers() > 1) std::this_thread::yield();
      const Clock::duration waited = Clock::now() - start;
      if (waited > 50ms) std::this_thread::sleep_for(200us);
      if (waited < next_query) continue;
      if (is_idle()) return;
      next_query = waited + 1ms;
      std::this_thread::yield();
    }
  }

  CudaSeam seam_;
  cudaStream_t queue_ = nullptr;
  std::vector<void*> device_blocks_, pinned_blocks_, pageable_blocks_;
  bool can_pin_ = true;
  Mailbox* mailbox_on_device_ = nullptr;
  const volatile Mailbox* mailbox_on_host_ = nullptr;  // the same memory, if it is mapped
  std::byte* staging_ = nullptr;
  std::size_t staged_ = 0;  // bytes that queued copies may still read
  bool checking_ = false, timing_ = false;
  const bool profiled_ = std::getenv("NVTX_INJECTION64_PATH") != nullptr;  // set by Nsight
  std::optional<KernelTimer> timer_;
  std::optional<GraphCache> graphs_;
  LaunchSeries series_;
  bool is_in_series_ = false;
};

}  // namespace

std::unique_ptr<Gpu> start_gpu(CudaSeam seam) { return std::make_unique<CudaGpu>(std::move(seam)); }

}  // namespace perdure::engine
