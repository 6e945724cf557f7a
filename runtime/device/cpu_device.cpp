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
  explicit CpuDevice(ThreadCount threads) : Device(false, threads) {
    // Starts the threads now, so that stepping allocates nothing.
    team().for_ranges(1 << 20, [](std::uint32_t, std::uint32_t) {});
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

  volatile Mailbox* mailbox() override { return &mailbox_; }
  Mailbox::Message await_mail(std::uint32_t ticket) override {
    Mailbox::Message message{};
    PERDURE_CHECK(mailbox_.read(ticket, message));
    return message;
  }

 private:
  std::vector<void*> blocks_;
  Mailbox mailbox_{};
};

}  // namespace

std::unique_ptr<Device> open_cpu(ThreadCount threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace perdure::engine
