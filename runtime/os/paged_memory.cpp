#include "runtime/os/paged_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "runtime/os/files.hpp"

namespace perdure::engine::paged {
namespace {

constexpr std::size_t large_bytes = 1 << 20, page_bytes = 4096;

struct Ledger {
  struct Block {
    std::size_t bytes;
    bool is_in_file;
  };

  std::recursive_mutex mutex;  // its own small blocks come through here too
  std::filesystem::path folder;
  std::size_t budget = 0, used = 0;
  std::map<void*, Block> blocks;
};

std::atomic<Ledger*> ledger = nullptr;  // never freed, as blocks may be freed until the process ends

void* map_unnamed_file(const std::filesystem::path& folder, std::size_t bytes) {
  std::string name = folder / ".perdure-memory-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) files::fail_on("make room for the system in", folder, errno);
  unlink(name.c_str());
  // A full disk would otherwise show as a crash.
  const int error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  void* block = error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (error != 0) files::fail_on("make room for the system in", folder, error);
  return block;
}

}  // namespace

void set_budget(std::size_t bytes, const std::filesystem::path& folder) {
  static auto* const only = new Ledger;
  const std::lock_guard lock(only->mutex);
  only->budget = bytes;
  only->folder = folder;
  ledger = only;
}

bool has_budget() { return ledger != nullptr; }

void* allocate(std::size_t bytes, bool is_zeroed) {
  Ledger* const own = bytes >= large_bytes ? ledger.load() : nullptr;
  if (own == nullptr) return is_zeroed ? std::calloc(bytes, 1) : std::malloc(bytes);
  const std::lock_guard lock(own->mutex);
  const bool is_in_file = own->used + bytes > own->budget;
  void* block = is_in_file ? map_unnamed_file(own->folder, bytes)
                           : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return nullptr;
  own->blocks[block] = {bytes, is_in_file};
  own->used += is_in_file ? 0 : bytes;
  return block;
}

void free(void* block) noexcept {
  if (Ledger* const own = ledger;
      own != nullptr && reinterpret_cast<std::uintptr_t>(block) % page_bytes == 0) {
    const std::lock_guard lock(own->mutex);
    if (const auto node = own->blocks.extract(block)) {
      own->used -= node.mapped().is_in_file ? 0 : node.mapped().bytes;
      munmap(block, node.mapped().bytes);
      return;
    }
  }
  std::free(block);
}

}  // namespace perdure::engine::paged
