#pragma once

#include <cstddef>
#include <cstdint>

#include "physics/api/body.hpp"
#include "physics/particles/status.hpp"

// Which step a launch belongs to.
namespace perdure::engine {

// The steps of a stage, and the time at each.
struct StepTimes {
  std::int64_t first_step = 0, last_step = 0;  // it takes the steps after the first
  double first_time = 0, dt = 0;

  // From 0 to 1 over the stage.
  HD double progress_at(std::int64_t step) const {
    return step == first_step
               ? 0
               : static_cast<double>(step - first_step) / static_cast<double>(last_step - first_step);
  }
  HD double time_at(std::int64_t step) const {
    return first_time + static_cast<double>(step - first_step) * dt;
  }
};

// The step of a launch, and where it reports. The host queues a series of steps without knowing how far the
// device has come. Their launches learn that from the Status, and so have the same arguments every time.
struct Moment {
  Step step{};
  FaultReporter report{};             // in a series, its step counts from the series' first
  std::uint32_t place_in_series = 0;  // from 1; 0 if the step is known
  StepTimes times;

  // Fills in the step. False if the launch must do nothing, since the list is stale or the batch at its end.
  HD bool begin() { return place_in_series == 0 || begin(report.status->progress); }
  HD bool begin(BatchProgress progress) {
    if (place_in_series == 0) return true;
    const bool is_due = progress.next + place_in_series <= progress.stop;
    place_in_series = 0;
    report.step_in_batch += progress.next;
    step.number = progress.batch_start + report.step_in_batch;
    step.time = times.time_at(step.number);
    return is_due;
  }
};

// Parameters on the device. Under a ramp they have a row for each step of the batch, in a ring.
struct StepRows {
  const std::byte* first = nullptr;
  std::uint32_t row_bytes = 0, mask = 0;

  template <class T>
  HD const T* at(std::int64_t step) const {
    return reinterpret_cast<const T*>(first + (static_cast<std::uint32_t>(step) & mask) * row_bytes);
  }
};

}  // namespace perdure::engine
