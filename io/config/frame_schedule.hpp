#pragma once

#include <cstdint>
#include <vector>

namespace perdure::engine {

// The steps at which a trajectory has frames. Its queries allocate no memory.
class FrameSchedule {
 public:
  FrameSchedule() = default;  // no frames

  // At `first_step`, and at the multiples of `every` after it.
  static FrameSchedule linear(std::int64_t first_step, std::int64_t every);
  // At `first_step`, and base^(k / per_power) steps after it, rounded, for k = 0, 1, ... The pattern
  // repeats every `block` steps.
  static FrameSchedule logarithmic(std::int64_t first_step, std::int64_t block, std::int64_t base,
                                   int per_power);

  bool has(std::int64_t step) const { return count_through(step) > count_through(step - 1); }
  std::int64_t next_after(std::int64_t step) const;  // INT64_MAX if there is none
  std::int64_t count_through(std::int64_t step) const;

 private:
  // How many steps of the repeating pattern lie from origin_ up to and including this step.
  std::int64_t pattern_steps_through(std::int64_t step) const;

  std::int64_t first_step_ = INT64_MAX, origin_ = 0, period_ = 1;
  std::vector<std::int64_t> offsets_{0};  // within a period, ascending
};

}  // namespace perdure::engine
