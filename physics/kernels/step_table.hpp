#pragma once

#include "physics/kernels/bound_kernel.hpp"
#include "physics/loops/moment.hpp"

namespace perdure::engine {

// Owns StepRows. A kernel's `prepare` runs on the host, so under a ramp the host writes the rows of a whole
// batch before it begins.
class StepTable {
 public:
  // A row's size is a multiple of 16.
  void plan(StateRegistry& registry, const std::string& label, std::size_t row_bytes, bool may_be_ramped);

  // For the stage that begins. Without a ramp, all steps have one row.
  void set_ramped(bool is_ramped) { mask_ = is_ramped ? rows_ - 1 : 0; }
  // The row of the step before the batch must last too.
  std::int64_t batch_steps_max() const { return mask_ == 0 ? INT64_MAX : mask_; }

  std::byte* row(std::int64_t step) { return host_.data() + (step & mask_) * row_bytes_; }
  void upload(Device& device, std::int64_t first_step, std::int64_t last_step);
  StepRows on_device() const { return {on_device_, row_bytes_, mask_}; }

 private:
  std::uint32_t row_bytes_ = 0, rows_ = 1, mask_ = 0;
  KernelBytes host_;
  std::byte* on_device_ = nullptr;
};

}  // namespace perdure::engine
