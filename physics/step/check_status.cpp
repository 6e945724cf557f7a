#include "physics/step/check_status.hpp"

#include "physics/loops/gather_job.hpp"
#include "physics/step/small_cells.hpp"
#include "runtime/recovery/stepper.hpp"

namespace perdure::engine {
namespace {

// Empty if the stage has no such source.
std::string source_of(const Fault& fault, const Batch& batch) {
  const auto& forces = batch.work.field.forces();
  const auto& integrators = batch.stage.integrators;
  switch (fault.part) {
    case StepPart::box: return fault.source == 0 ? "the stage's `box`" : "";
    case StepPart::forces:
      return fault.source < forces.size() ? fmt::format("the force \"{}\"", forces[fault.source]->spec().name)
                                          : "";
    case StepPart::before_forces:
      if (fault.source == Fault::no_source && batch.work.sites) return "the placing of virtual sites";
      [[fallthrough]];
    case StepPart::after_forces:
      if (fault.source >= integrators.size()) break;
      return fmt::format("the integrator \"{}\"", integrators[fault.source].type().name);
  }
  return "";
}

// Null if the fault names none.
const ClusterPlace* cluster_of(const Fault& fault, const Batch& batch) {
  return batch.work.constraints ? batch.work.constraints->cluster_led_by(fault.id_index) : nullptr;
}

std::string message_for(const Fault& fault, const Batch& batch, std::span<const std::int64_t> ids) {
  if (ids.empty()) return "";
  const std::int64_t id = ids[fault.id_index];
  const std::string source = source_of(fault, batch);
  constexpr const char* remedy = "Try a smaller dt, or first remove overlaps in a stage with `force_limit`";
  switch (fault.reason) {
    case FaultReason::force_not_finite: {
      const std::string& meaning = batch.work.field.forces()[fault.source]->type().if_not_finite;
      return fmt::format("{} on particle {} is not finite. {}", source, id,
                         meaning.empty() ? remedy : meaning);
    }
    case FaultReason::sum_out_of_range: {
      std::string meaning =
          batch.work.field.forces()[fault.source]->type().loops_as<GatherLoops>().if_out_of_range;
      if (const std::size_t place = meaning.find("{}"); place != std::string::npos)
        meaning.replace(place, 2, std::to_string(id));
      return fmt::format("in {}, {}", source, meaning);
    }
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
      if (const char* obstacle = obstacle_to_small_cell(batch.work, batch.stage.index))
        return fmt::format(
            "{} made the box narrower than two cutoffs, which cannot be with {}, or of a size that is not "
            "finite",
            source, obstacle);
      return fmt::format("{} made the box far smaller than the cutoff, or of a size that is not finite",
                         source);
    case FaultReason::mesh_too_coarse:
      return fmt::format(
          "the box has outgrown the mesh of {}, which would no longer meet its accuracy. Start a new run "
          "from the last "
          "checkpoint, which chooses a new mesh, or give the force a `grid` fine enough for the largest box",
          source);
    case FaultReason::constraints_not_met:
      return fmt::format(
          "under {}, the constraints of {} did not converge. If their lengths fit together, try a smaller "
          "dt, or "
          "first remove overlaps with \"fire\" or \"capped\"",
          source, batch.work.constraints.value().clusters().describe(*cluster_of(fault, batch), ids));
    case FaultReason::cannot_rotate:
      return fmt::format("{} turned particle {}, but does not declare `static constexpr bool rotates = true`",
                         source, id);
  }
  return source;
}

// A flipped bit can land in the record itself.
bool is_possible(const Fault& fault, const Batch& batch) {
  if (fault.reason == FaultReason::force_not_finite && fault.part != StepPart::forces) return false;
  if (fault.reason == FaultReason::constraints_not_met && cluster_of(fault, batch) == nullptr) return false;
  if (source_of(fault, batch).empty() || fault.id_index >= batch.work.store.total()) return false;
  return fault.reason != FaultReason::sum_out_of_range ||
         (fault.part == StepPart::forces && batch.work.field.forces()[fault.source]->type().pair.gathers);
}

}  // namespace

// A list cut short explains a blow-up, and a blow-up explains forces that do not cancel.
void check_status(const Batch& batch, std::span<const std::int64_t> ids) {
  Status status;
  if (batch.work.domain) {
    status = batch.work.domain->merge(batch.work.status);
  } else {
    batch.device().download(&status, batch.work.status, sizeof(status));
  }
  if (status.outgrown != 0) {
    throw CapacityOutgrown(batch.step, static_cast<int>(status.outgrown));
  }
  const Fault fault = Fault::from_key(status.fault);
  if (status.fault != Fault::none && is_possible(fault, batch)) {
    const std::int64_t step = batch.first_step + fault.step_in_batch;
    throw Instability(
        fmt::format("the simulation became unstable at step {}: {}", step, message_for(fault, batch, ids)),
        step, batch.work.domain ? batch.work.domain->rank_of_fault() : 0);
  }
  std::uint32_t checksum = 0;
  for (const Status::Checksum& part : status.force_checksums) checksum += part.value;
  if (status.fault != Fault::none || checksum != 0) {
    throw Corruption(
        fmt::format("the pair forces did not add up to zero between steps {} and {}: the hardware erred, or "
                    "a pair kernel gives the two particles of a pair different answers",
                    batch.first_step, batch.step),
        batch.step);
  }
}

}  // namespace perdure::engine
