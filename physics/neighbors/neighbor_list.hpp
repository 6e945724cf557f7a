#pragma once

#include <array>
#include <optional>

#include "physics/neighbors/bond_distances.hpp"
#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/tuner.hpp"
#include "physics/particles/particle_store.hpp"
#include "physics/system/model.hpp"

namespace perdure::engine {

// What the list does with pairs that are one, two or three bonds apart. A marked pair's entry holds that
// number.
enum class Bonded : std::uint32_t { listed, excluded, marked };
using BondedRules = std::array<Bonded, 3>;

// Sorts the particles and lists their neighbours. Nothing here is saved, since no result depends on it.
class NeighborList {
 public:
  struct Needs {
    double longest_cutoff;
    double compression;    // the greatest density that the box is set to reach, over its density now
    int bond_depth;        // 0 if no pair has a weight
    int neighbors_needed;  // what an earlier attempt could not hold, or 0
    const Tuning& tuning;
  };

  NeighborList(StateRegistry& registry, const SystemView& system, const Needs& needs);

  const NeighborView& view() const { return view_; }

  // The list is stale until the next `rebuild`.
  void begin_stage(double cutoff, BondedRules rules);
  void rebuild(Device& device, ParticleStore& store, const Box& box, Status* status);
  // Takes in what a check of the list found, and lets the tuner time the steps since the last one.
  void record(const Device& device, const StepReport& report);
  // The time until the next report is spent on something other than steps.
  void pause_timing() { timer_.pause(); }

  bool is_stale() const { return age_ == Age::stale; }
  bool is_new() const { return age_ == Age::just_built; }

  const Tuned& tuned() const { return tuner_.tuned(); }
  void hold_tuning(std::optional<Tuned> held);

 private:
  enum class Age { stale, just_built, in_use };

  // Those of all the simulations on the device.
  double particles_on(const Device& device) const {
    return static_cast<double>(particles_) * device.sharers();
  }
  void plan_lanes(const Device& device);
  void tune(const Device& device);

  std::uint32_t particles_;
  int dimensions_;
  std::optional<double> fixed_skin_;
  std::optional<int> fixed_lanes_;
  int planned_lanes_ = 0;
  Tuner tuner_;
  CycleTimer timer_;

  double cutoff_ = 0;
  BondedRules rules_{};
  Age age_ = Age::stale;

  NeighborView view_;
  CellList cells_;
  BondDistances distances_;
  const std::uint32_t* distance_starts_ = nullptr;
  const std::uint32_t* distance_partners_ = nullptr;
};

// The loops of a rebuild that both back ends share.
void count_cells(Device& device, const BuildJob& job);
void apply_bonded_rules(Device& device, const BuildJob& job, const std::uint32_t* starts,
                        const std::uint32_t* partners, BondedRules rules);

}  // namespace perdure::engine
