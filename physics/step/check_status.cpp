#include "physics/step/check_status.hpp"

#include <numeric>

#include "physics/system/array_names.hpp"
#include "runtime/recovery/stepper.hpp"

namespace perdure::engine {
namespace {

std::string source_of(const Fault& fault, const Batch& batch) {
  if (fault.phase == StepPart::box) return "the stage's `box`";
  if (fault.phase == StepPart::forces)
    return fmt::format("the force \"{}\"", batch.field.forces()[fault.source]->spec().name);
  return fmt::format("the integrator \"{}\"", batch.stage.integrators[fault.source].type().name);
}

std::string account_of(const Fault& fault, const Batch& batch) {
  const std::int64_t id = batch.constants.at(array_names::id).as<const std::int64_t>()[fault.id_index];
  const std::string source = source_of(fault, batch);
  constexpr const char* remedy = "Try a smaller dt, or first remove overlaps in a stage with `force_limit`";
  switch (fault.reason) {
    case FaultReason::force_not_finite: {
      const std::string& meaning = batch.field.forces()[fault.source]->type().if_not_finite;
      return fmt::format("{} on particle {} is not finite. {}", source, id,
                         meaning.empty() ? remedy : meaning);
    }
    case FaultReason::density_outside_table:
      return fmt::format(
          "in {}, the density at particle {} lies outside the table of the embedding energy. If nothing "
          "overlaps, use a potential made for this state, or say `extrapolate = true` to continue the table "
          "as a straight line",
          source, id);
    case FaultReason::velocity_not_finite:
      return fmt::format("{} gave particle {} a velocity that is not finite. {}", source, id, remedy);
    case FaultReason::jumped:
      return fmt::format(
          "{} moved particle {} in one step by more than the cutoff or a quarter of the box, or by no number "
          "at all. {}",
          source, id, remedy);
    case FaultReason::left_the_box:
      return fmt::format(
          "{} moved particle {} out of the box on an axis that is not periodic. Add a wall, or a stiffer one",
          source, id);
    case FaultReason::term_too_long:
      return fmt::format("in {}, a bond of particle {} has grown to half the box", source, id);
    case FaultReason::box_too_small:
      return fmt::format("{} made the box narrower than two cutoffs, or of a size that is not finite",
                         source);
    case FaultReason::cannot_rotate:
      return fmt::format("{} turned particle {}, but does not declare `static constexpr bool rotates = true`",
                         source, id);
  }
  return source;
}

// A flipped bit can land in the record itself.
bool is_possible(const Fault& fault, const Batch& batch) {
  const std::size_t sources = fault.phase == StepPart::box      ? 1
                              : fault.phase == StepPart::forces ? batch.field.forces().size()
                                                                : batch.stage.integrators.size();
  if (fault.reason == FaultReason::force_not_finite && fault.phase != StepPart::forces) return false;
  return fault.source < sources && fault.id_index < batch.constants.at(array_names::id).rows;
}

}  // namespace

// A list cut short explains a blow-up, and a blow-up explains forces that do not cancel.
void check_status(const Status& status, const Batch& batch) {
  if (status.outgrown != 0) {
    const auto needed = static_cast<int>(status.outgrown + status.outgrown / 4 + 8);
    throw CapacityOutgrown(
        fmt::format("by step {} a particle has {} neighbours, and the plan holds {} (tuning.max_neighbors); "
                    "the next start plans for {}",
                    batch.last_step, status.outgrown, batch.field.neighbor_capacity(), needed),
        needed);
  }
  const Fault fault = Fault::from_key(status.fault);
  if (status.fault != Fault::none && is_possible(fault, batch)) {
    const std::int64_t step = batch.first_step + fault.step_in_batch;
    throw Instability(
        fmt::format("the simulation became unstable at step {}: {}", step, account_of(fault, batch)), step);
  }
  if (status.fault != Fault::none ||
      std::accumulate(std::begin(status.force_checksum), std::end(status.force_checksum), 0U) != 0) {
    throw Corruption(
        fmt::format("the pair forces did not add up to zero between steps {} and {}: the hardware erred, or "
                    "a pair kernel gives the two particles of a pair different answers",
                    batch.first_step, batch.last_step),
        batch.last_step);
  }
}

}  // namespace perdure::engine
