#pragma once

#include "physics/api/kernel_setup.hpp"
#include "physics/loops/moment.hpp"

namespace perdure::engine {

struct StageClock : StepTimes {
  Context context;  // with the stage's dt

  Step step_at(std::int64_t step) const {
    return {step, time_at(step), static_cast<Real>(dt), context.dimensions,
            static_cast<Real>(context.units.boltzmann)};
  }
};

// Makes the Moments of a batch's launches.
struct BatchClock {
  const StageClock& clock;
  Status* status;
  std::int64_t origin;  // the step before the batch; in a series, what the host takes for its first
  std::uint32_t place_in_series = 0;  // of the step that is being queued

  Moment at(std::int64_t step, StepPart part = StepPart::forces, std::uint32_t source = 0) const {
    return {clock.step_at(place_in_series == 0 ? step : clock.first_step),
            {status, static_cast<std::uint32_t>(step - origin), part, source},
            place_in_series,
            clock};
  }
};

}  // namespace perdure::engine
