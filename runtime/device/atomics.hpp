#pragma once

#include <cstdint>

#include "runtime/exact/hd.hpp"

// Atomic operations for both back ends. They take integers only, so their order changes nothing.
// NOLINTBEGIN(readability-non-const-parameter): the built-ins write through the pointers
namespace perdure::engine {

// Returns the value before.
HD std::uint32_t atomic_fetch_add(std::uint32_t* to, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(to, value);
#else
  return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
#endif
}

// In a kernel with a fence, nvcc makes a thread wait for atomicAdd even if the result is not used.
HD void atomic_add(std::uint32_t* to, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(to), "r"(value));
#else
  atomic_fetch_add(to, value);
#endif
}

HD void atomic_add(std::int64_t* to, std::int64_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("red.global.add.u64 [%0], %1;" ::"l"(to), "l"(value));
#else
  __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
#endif
}

HD void atomic_min(std::uint64_t* to, std::uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
#else
  std::uint64_t seen = __atomic_load_n(to, __ATOMIC_RELAXED);
  while (value < seen &&
         !__atomic_compare_exchange_n(to, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

HD void atomic_max(std::uint32_t* to, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicMax(to, value);
#else
  std::uint32_t seen = __atomic_load_n(to, __ATOMIC_RELAXED);
  while (value > seen &&
         !__atomic_compare_exchange_n(to, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

// For a word that other threads may be changing.
HD std::uint32_t load_relaxed(const std::uint32_t* from) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile std::uint32_t*>(from);
#else
  return __atomic_load_n(from, __ATOMIC_RELAXED);
#endif
}

// For a flag that many threads may raise at once, to the same value.
HD void raise_flag(std::uint32_t* flag, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  *flag = value;
#else
  __atomic_store_n(flag, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace perdure::engine
// NOLINTEND(readability-non-const-parameter)
