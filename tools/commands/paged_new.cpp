// Every container of the program takes paged memory. So each builder, reader and writer serves a system that
// is larger than a rank's memory, without knowing of it.

#include <new>

#include "runtime/os/paged_memory.hpp"

void* operator new(std::size_t bytes) {
  void* block = perdure::engine::paged::allocate(bytes > 0 ? bytes : 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes);
  } catch (...) {
    return nullptr;
  }
}

void operator delete(void* block) noexcept { perdure::engine::paged::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { perdure::engine::paged::free(block); }
