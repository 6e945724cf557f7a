#pragma once

#include <cstdint>

#include "physics/api/body.hpp"
#include "physics/api/kernel_setup.hpp"

namespace perdure::engine {

// The steps of a stage, and the time at each.
struct StageClock {
  std::int64_t first_step, last_step;  // it takes the steps after the first
  double first_time;
  Context context;  // with the stage's dt

  // From 0 to 1 over the stage.
  double progress_at(std::int64_t step) const {
    return step == first_step
               ? 0
               : static_cast<double>(step - first_step) / static_cast<double>(last_step - first_step);
  }
  double time_at(std::int64_t step) const {
    return first_time + static_cast<double>(step - first_step) * context.dt;
  }
  Step step_at(std::int64_t step) const {
    return {step, time_at(step), static_cast<Real>(context.dt), context.dimensions,
            static_cast<Real>(context.units.boltzmann)};
  }
};

}  // namespace perdure::engine
