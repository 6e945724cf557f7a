#include "runtime/device/simd.hpp"

#include <cstdlib>
#include <string_view>

namespace perdure::engine {

std::size_t vector_width() {
#ifdef PERDURE_WIDE_VECTORS
  static const bool is_wide = [] {
    const char* wish = std::getenv("PERDURE_AVX512");
    return (wish == nullptr || std::string_view(wish) != "0") && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }();
  if (is_wide) return wide_vector;
#endif
  return narrow_vector;
}

}  // namespace perdure::engine
