#include "io/config/frame_schedule.hpp"

#include <algorithm>

#include "runtime/exact/exponentials.hpp"

namespace perdure::engine {

FrameSchedule FrameSchedule::linear(std::int64_t first_step, std::int64_t every) {
  FrameSchedule schedule;
  schedule.first_step_ = first_step;
  schedule.period_ = every;
  return schedule;
}

FrameSchedule FrameSchedule::logarithmic(std::int64_t first_step, std::int64_t block, std::int64_t base,
                                         int per_power) {
  FrameSchedule schedule = linear(first_step, block);
  schedule.origin_ = first_step;
  const auto add = [&](std::int64_t offset) {
    if (offset > schedule.offsets_.back() && offset < block) schedule.offsets_.push_back(offset);
  };
  for (std::int64_t power = 1;; power *= base) {
    add(power);
    for (int k = 1; k < per_power; ++k) {
      const double factor = math::pow(static_cast<double>(base), static_cast<double>(k) / per_power);
      const double offset = math::floor(static_cast<double>(power) * factor + 0.5);
      if (offset < static_cast<double>(block)) add(static_cast<std::int64_t>(offset));
    }
    if (power > block / base) return schedule;
  }
}

std::int64_t FrameSchedule::pattern_steps_through(std::int64_t step) const {
  const std::int64_t since = step - origin_;
  return since / period_ * std::ssize(offsets_) +
         (std::ranges::upper_bound(offsets_, since % period_) - offsets_.begin());
}

std::int64_t FrameSchedule::count_through(std::int64_t step) const {
  return step < first_step_ ? 0 : 1 + pattern_steps_through(step) - pattern_steps_through(first_step_);
}

std::int64_t FrameSchedule::next_after(std::int64_t step) const {
  if (step < first_step_) return first_step_;
  const std::int64_t index = pattern_steps_through(step), each = std::ssize(offsets_);
  return origin_ + index / each * period_ + offsets_[index % each];
}

}  // namespace perdure::engine
