#include "physics/step/ramps.hpp"

#include <algorithm>

namespace perdure::engine {
namespace {

template <class Use>
void for_each_ramped_table(Stage& stage, Workspace& work, const Use& use) {
  for (const std::uint32_t index : stage.forces) {
    if (Force& force = *work.field.forces()[index]; force.is_ramped_in(stage.index)) use(force.table());
  }
  for (Integrator& integrator : stage.integrators) {
    if (integrator.is_ramped()) use(integrator.table());
  }
  if (stage.needs_pressure && work.field.is_ramped_in(stage.index)) use(work.force_sums.total_tails());
}

void write_forces(const Batch& batch, std::int64_t step) {
  const Stage& stage = batch.stage;
  Workspace& work = batch.work;
  for (const std::uint32_t index : stage.forces) {
    Force& force = *work.field.forces()[index];
    if (!force.is_ramped_in(stage.index)) continue;
    force.write_step(step, stage.progress_at(step));
    if (step == batch.last_step || stage.always_needs_pressure()) work.force_sums.tail(index) = force.tail();
  }
  work.force_sums.write_total_tail(step);
}

}  // namespace

std::int64_t ramped_steps_max(Stage& stage, Workspace& work) {
  std::int64_t most = INT64_MAX;
  for_each_ramped_table(stage, work,
                        [&](const StepTable& table) { most = std::min(most, table.batch_steps_max()); });
  return most;
}

void write_ramps(const Batch& batch) {
  const std::int64_t first = std::min(batch.first_step + 1, batch.last_step);
  if (batch.work.field.is_ramped_in(batch.stage.index)) {
    for (std::int64_t step = first; step <= batch.last_step; ++step) write_forces(batch, step);
  }
  for (Integrator& integrator : batch.stage.integrators) {
    for (std::int64_t step = first; integrator.is_ramped() && step <= batch.last_step; ++step)
      integrator.write_step(step);
  }
  for_each_ramped_table(batch.stage, batch.work,
                        [&](StepTable& table) { table.upload(batch.device(), first, batch.last_step); });
}

}  // namespace perdure::engine
