#pragma once

#include "physics/step/phase.hpp"

// The phases that compute forces, and keep the neighbour list and the rounding of pair sums up to date.
namespace perdure::engine::phases {

// Sorts the particles and lists their neighbours, if one has moved too far since the last time.
Phase update_neighbors();

// `index` is the force's in the model. The stage's first force sets the force array, and the others add to
// it.
Phase force(const Stage& stage, const Workspace& work, std::uint32_t index);
Phase ramp_force(const Workspace& work, std::uint32_t index);
Phase clear_forces();
Phase clear_torques();
Phase sum_energies(const Stage& stage);

// See PairRounding.
Phase update_rounding();

// The rest is shared with fusion.cpp.

// Calls `check`, which tells whether the list is stale, and for as long as it is, builds a new one and calls
// again.
template <class Check>
void with_fresh_list(Batch& batch, const Check& check) {
  Workspace& work = batch.work;
  NeighborList& list = work.list.value();
  StepReport report{};
  do {
    if (list.is_stale()) {
      list.rebuild(batch.device(), work.store, work.current_box(batch.stage), work.status);
      work.after_sort(batch.stage);
    }
    report = check();
    list.record(batch.device(), report);
  } while (report.must_repeat());
  batch.has_fault = report.has_fault;
}

// Launches a force that reads the list, and waits only until the launch has checked it. With `fused`, the
// launch takes up to `steps_max` steps.
StepReport launch_with_list_check(Batch& batch, std::int64_t step, std::uint32_t index,
                                  const FusedStep* fused = nullptr, std::uint32_t steps_max = 0);

}  // namespace perdure::engine::phases
