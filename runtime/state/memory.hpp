#pragma once

#include <cstddef>

namespace perdure::engine {

// The memory of a device: the CPU's or a GPU's.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  // Aligned to 256 bytes, and held until the device is destroyed.
  virtual void* allocate(std::size_t bytes) = 0;
  // Host memory for downloads; pinned where that works.
  virtual void* allocate_host(std::size_t bytes) = 0;

  // `from` may be reused as soon as this returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  // Waits for the queued work and for the copy.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, int byte, std::size_t bytes) = 0;
};

}  // namespace perdure::engine
