#include <cstdlib>
#include <cstring>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/device/running_kernel.hpp"
#include "runtime/device/threads.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : Device(false, threads) {
    // Starts the threads now, so that stepping allocates nothing.
    for_ranges(threads, 1 << 20, [](std::uint32_t, std::uint32_t) {});
  }
  ~CpuDevice() override {
    for (void* block : blocks_) std::free(block);
  }

  void* allocate(std::size_t bytes) override {
    void* block = nullptr;
    if (posix_memalign(&block, 256, bytes) != 0) {
      fail(Exit::does_not_fit, "this host cannot give {} bytes of memory", bytes);
    }
    return blocks_.emplace_back(block);
  }
  void* allocate_host(std::size_t bytes) override { return allocate(bytes); }

  void upload(void* to, const void* from, std::size_t bytes) override { download(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void fill(void* to, int byte, std::size_t bytes) override { std::memset(to, byte, bytes); }
  void synchronize() override {}

  void launching(const char* kernel) override { set_running_kernel({kernel, step()}); }
  void launched() override { set_running_kernel({}); }

  volatile std::uint64_t* mailbox() override { return &mail_; }
  std::uint32_t await_mail(std::uint32_t ticket) override {
    PERDURE_CHECK(mail_ >> 32 == ticket);
    return static_cast<std::uint32_t>(mail_);
  }

 private:
  std::vector<void*> blocks_;
  std::uint64_t mail_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cpu(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace perdure::engine
