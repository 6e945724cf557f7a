#pragma once

#include <cstdint>

#include "runtime/device/atomics.hpp"
#include "runtime/exact/basic_math.hpp"

// How kernels tell the host of a blow-up, or that the neighbour list is stale.
namespace perdure::engine {

enum class FaultReason : std::uint32_t {
  force_not_finite,
  density_outside_table,
  velocity_not_finite,
  jumped,
  left_the_box,
  term_too_long,
  box_too_small,
  cannot_rotate,
};

// Where in a step a fault arose, in order.
enum class StepPart : std::uint32_t { box, before_forces, forces, after_forces };

// An instability, packed so that the smallest key is the earliest one, of the lowest id.
struct Fault {
  static constexpr std::uint64_t none = ~std::uint64_t{0};
  static constexpr std::int64_t batch_steps_max = 1 << 19;
  static constexpr std::size_t sources_max = 255;

  std::uint32_t step_in_batch;
  StepPart part;
  std::uint32_t id_index;
  std::uint32_t source;  // which force or integrator
  FaultReason reason;

  // The fields have 20, 2, 30, 8 and 4 bits. A fifth StepPart needs one from the step, and shorter batches.
  HD std::uint64_t key() const {
    return std::uint64_t{step_in_batch} << 44 | std::uint64_t{static_cast<std::uint32_t>(part)} << 42 |
           std::uint64_t{id_index} << 12 | source << 4 | static_cast<std::uint32_t>(reason);
  }
  static Fault from_key(std::uint64_t key) {
    const auto field = [key](int shift, int bits) {
      return static_cast<std::uint32_t>(key >> shift) & ((1U << bits) - 1);
    };
    return {field(44, 20), StepPart{field(42, 2)}, field(12, 30), field(4, 8), FaultReason{field(0, 4)}};
  }
};

// What kernels tell the host. It reads this before it publishes anything.
struct Status {
  static constexpr int checksum_copies = 32;

  std::uint64_t fault = Fault::none;
  std::uint32_t stale = 0;           // if a particle has moved too far for the list: see stale_mark
  std::uint32_t neighbors_peak = 0;  // in the latest build, whether or not they fitted
  std::uint32_t outgrown = 0;        // the most neighbours that did not fit
  std::uint32_t force_checksum[checksum_copies]{};  // of all pair forces so far; these add up to zero

  // It names the step, so that a launch can tell its own moves from those before it.
  HD static std::uint32_t stale_mark(std::uint32_t step_in_batch) { return step_in_batch + 1; }
};

// What a check of the neighbour list tells the host, in 32 bits.
struct StepReport {
  static constexpr std::uint32_t steps_max = 256, neighbors_max = (1U << 22) - 1;

  std::uint32_t is_stale : 1;
  std::uint32_t has_fault : 1;   // from before this step's forces
  std::uint32_t steps_done : 8;  // by the same launch, before this check
  std::uint32_t neighbors_peak : 22;

  HD static StepReport of(const Status& status, std::uint32_t step_in_batch, bool is_stale,
                          std::uint32_t steps_done) {
    const bool has_fault =
        status.outgrown != 0 || status.fault < Fault{step_in_batch, StepPart::forces}.key();
    return {is_stale, has_fault, steps_done, math::min(status.neighbors_peak, std::uint32_t{neighbors_max})};
  }
  // Whether the step has still to be taken, on a new list.
  bool must_repeat() const { return is_stale && steps_done == 0 && !has_fault; }
};

// Where and when a kernel runs, for reporting a blow-up.
struct FaultReporter {
  Status* status;
  std::uint32_t step_in_batch;
  StepPart part;
  std::uint32_t source;

  HD void operator()(std::uint32_t id_index, FaultReason reason) const {
    atomic_min(&status->fault, Fault{step_in_batch, part, id_index, source, reason}.key());
  }
  HD void stale() const { raise_flag(&status->stale, Status::stale_mark(step_in_batch)); }
};

}  // namespace perdure::engine
