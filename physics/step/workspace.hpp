#pragma once

#include <optional>
#include <vector>

#include "physics/constraints/virtual_sites.hpp"
#include "physics/domains/domain.hpp"
#include "physics/forces/force_field.hpp"
#include "physics/forces/force_sums.hpp"
#include "physics/forces/pair_rounding.hpp"
#include "physics/step/report_queue.hpp"
#include "physics/step/share_arrays.hpp"
#include "physics/step/stage.hpp"

namespace perdure::engine {

// All that the phases of every stage work on.
struct Workspace {
  Workspace(StateRegistry& registry, const Model& model, const SystemView& system, DefaultKeys& defaults,
            const Division& division);
  // Once the stages are known. See NeighborList::Needs.
  void plan_list(StateRegistry& registry, const SystemView& system, const std::deque<Stage>& stages,
                 double compression, int neighbors_needed);

  // Once for each use. It refuses, through `blamed`, what cannot be shared out among the particles.
  void plan_shares(StateRegistry& registry, const SystemView& system, ShareUse use, const Setting& blamed);
  // Between batches. They are by slot, and last until the next call.
  const ParticleShare* compute_shares(Stage& stage, std::int64_t step, ShareUse use);

  // Brings `box` up to date, which waits for the device if the stage can change it.
  const Box& current_box(const Stage& stage);
  // After a load, and when a stage begins: readies its forces and the constraints for the particles' slots.
  void prepare_slots(const Stage& stage);
  // Null if the stage reads no list.
  ListSchedule* list_schedule(const Stage& stage) {
    return stage.cutoff > 0 ? &list.value().schedule() : nullptr;
  }
  // Queues a new neighbour list.
  void rebuild_list(const Stage& stage);
  // Closes sums over the whole system, outside any series.
  void close_everywhere(ExactSum* sums, std::size_t count) const;
  Integrator::Target integrator_target(const Stage& stage, const BatchClock& clock) {
    return {*device, store.arrays(stage.index), force_sums, clock};
  }

  const Model& model;
  Device* device = nullptr;  // null while planning
  Status* status = nullptr;

  ForceField field;
  ForceSums force_sums;
  std::vector<PairRounding> roundings;  // by force
  PairLaunch::Statistics* pair_statistics = nullptr;
  bool has_one_type;

  std::unique_ptr<Domain> domain;  // null for a whole system
  ParticleStore store;
  std::optional<Constraints> constraints;  // if the system has any, as for the next
  std::optional<VirtualSites> sites;
  std::optional<NeighborList> list;   // if any stage needs one
  Box box;                            // the host's copy, which may be up to a rounding update old
  Vec3d first_lengths, last_lengths;  // of the box in this stage, if it has a `box`

  ExactSum* momentum_sums = nullptr;      // see zero_total_momentum
  PressureSums* pressure_sums = nullptr;  // see PairLaunch
  ReportQueue reports;

  std::optional<ShareArrays> shares;  // if anything asks for them
  bool samples_virial = false;        // an analysis reads `force_sums`

 private:
  void find_ghosts(const Stage& stage, double radius);
  void after_sort(const Stage& stage);
};

}  // namespace perdure::engine
