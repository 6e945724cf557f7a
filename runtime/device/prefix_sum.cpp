#include "runtime/device/prefix_sum.hpp"

#include <numeric>

namespace perdure::engine {

PrefixSum::PrefixSum(StateRegistry& registry, const std::string& label, std::size_t size_max)
    : arrays_{.scratch_bytes = size_max / 16 + 16384} {
  const std::size_t padded = (size_max + quad - 1) / quad * quad;
  registry.array(label, arrays_.counts, padded, Lifetime::zeroed);
  registry.array(label, arrays_.starts, padded, Lifetime::scratch);
  registry.array(label, arrays_.scratch, arrays_.scratch_bytes, Lifetime::scratch);
}

void PrefixSum::run(Device& device, std::uint32_t size) const {
#if PERDURE_CUDA
  if (device.is_gpu()) return prefix_sum_on_gpu(device, arrays_, size);
#endif
  std::exclusive_scan(arrays_.counts, arrays_.counts + size, arrays_.starts, 0U);
  device.fill(arrays_.counts, 0, size * sizeof(std::uint32_t));
}

}  // namespace perdure::engine
