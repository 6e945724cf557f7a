#pragma once

#include <array>
#include <optional>

#include "physics/neighbors/bond_distances.hpp"
#include "physics/neighbors/list_schedule.hpp"
#include "physics/neighbors/size_classes.hpp"
#include "physics/particles/particle_store.hpp"
#include "physics/system/model.hpp"

namespace perdure::engine {

// Sorts the particles and lists their neighbours. Nothing here is saved, since no result depends on it.
class NeighborList {
 public:
  struct Needs {
    double longest_cutoff;
    TypeCutoffs cutoffs;   // over all stages
    double compression;    // the greatest density that the box is set to reach, over its density now
    int bond_depth;        // 0 if no pair has a weight
    int neighbors_needed;  // what an earlier attempt could not hold, or 0
    const Tuning& tuning;
    SlotRoom room;
    int domains;
  };

  NeighborList(StateRegistry& registry, const SystemView& system, const Needs& needs);

  const NeighborView& view() const { return view_; }
  const Cells& latest_cells() const { return latest_cells_; }  // of the first class
  const BondedPartners& bonded() const { return bonded_; }
  const SizeClasses& classes() const { return classes_; }
  ListSchedule& schedule() { return schedule_; }
  const ListSchedule& schedule() const { return schedule_; }

  // The list is stale until the next `build`.
  void begin_stage(const ClassCutoffs& cutoffs, BondedRules rules, bool allows_tiles);
  // `box` may be out of date, which only makes the cells fit less well.
  // These two follow ListSchedule::begin_list. The first returns the new slot of each old one, which lasts
  // until the second. See BuildJob::inner.
  const std::uint32_t* sort(Device& device, ParticleStore& store, const Box& box, Status* status);
  void build(Device& device, const ParticleStore& store, const Region& inner);

 private:
  void plan_tiles(const SystemView& system, double cutoff);
  void plan_rows(const SystemView& system, const Needs& needs);
  CellsByClass cells_over(const Box& box, double skin) const;
  void build_rows(Device& device, const BuildJob& job) const;

  std::uint32_t particles_;  // of the whole system
  SlotRoom room_;
  bool has_ghosts_;
  SizeClasses classes_;
  ClassCutoffs cutoffs_;   // of the stage; while planning, of all stages
  double tile_width_ = 0;  // of a cube that holds a tile; 0 if the system does not suit tiles
  bool has_exclusions_ = false;
  ListSchedule schedule_;

  NeighborView view_;
  CellList cells_;
  Cells latest_cells_;
  BuildJob job_{};
  const std::uint32_t* class_of_type_ = nullptr;
  BondDistances distances_;
  BondedPartners bonded_;
};

// The loops of a rebuild that both back ends share.
void count_cells(Device& device, const BuildJob& job);
void ignore_short_edges(Device& device, Geometry* geometry);
void apply_bonded_rules(Device& device, const BuildJob& job, const BondedPartners& bonded);

}  // namespace perdure::engine
