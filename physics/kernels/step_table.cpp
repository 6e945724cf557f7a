#include "physics/kernels/step_table.hpp"

#include <algorithm>
#include <bit>

namespace perdure::engine {

void StepTable::plan(StateRegistry& registry, const std::string& label, std::size_t row_bytes,
                     bool may_be_ramped) {
  constexpr std::size_t bytes_max = 1 << 20, rows_max = 1024;
  row_bytes_ = static_cast<std::uint32_t>(row_bytes);
  if (may_be_ramped) rows_ = std::bit_floor(std::clamp<std::size_t>(bytes_max / row_bytes, 2, rows_max));
  host_ = KernelBytes(rows_ * row_bytes);
  registry.array(label, on_device_, host_.size(), Lifetime::scratch);
}

void StepTable::upload(Device& device, std::int64_t first_step, std::int64_t last_step) {
  for (std::int64_t step = first_step; step <= last_step;) {
    const std::int64_t first_row = step & mask_, rows = std::min(last_step - step, mask_ - first_row) + 1;
    device.upload(on_device_ + first_row * row_bytes_, row(step), rows * row_bytes_);
    step += rows;
  }
}

}  // namespace perdure::engine
