#pragma once

#include <array>
#include <optional>

#include "physics/neighbors/bond_distances.hpp"
#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/tuner.hpp"
#include "physics/particles/particle_store.hpp"
#include "physics/system/model.hpp"

namespace perdure::engine {

// What the list does with pairs that are one, two or three bonds apart.
enum class Bonded : std::uint32_t { listed, excluded, marked };
using BondedRules = std::array<Bonded, 3>;

// Sorts the particles and lists their neighbours. Nothing here is state: no bit depends on it.
class NeighborList {
 public:
  struct Needs {
    double longest_cutoff;
    double compression;  // the densest that the box is set to be, over its density now
    int bond_depth;      // 0 if no pair has a weight
    int capacity;        // 0 to plan it
    int outgrown_at;     // the neighbours that an earlier attempt could not hold, or 0
    std::optional<double> skin;
    std::optional<int> lanes;
  };

  NeighborList(Arena& arena, const SystemView& system, const Needs& needs);

  const NeighborView& view() const { return view_; }

  struct Build {
    const Box& box;
    double cutoff;
    BondedRules rules;
    Status* status;
  };
  void rebuild(Device& device, ParticleStore& store, const Build& build);

  const Tuned& tuned() const { return tuner_.tuned(); }
  void hold(std::optional<Tuned> held);

  // For the tuner.
  void begin_stage() { tuner_.forget(); }
  void pause() { clock_.pause(); }
  void heard(const StepReport& report);
  void expired(const Device& device, double cutoff, int dimensions);

 private:
  // Those of all the simulations on the device.
  double particles_on(const Device& device) const {
    return static_cast<double>(particles_) * device.sharers();
  }
  void plan_lanes(const Device& device);

  std::uint32_t particles_;
  std::optional<double> fixed_skin_;
  std::optional<int> fixed_lanes_;
  int planned_lanes_ = 0;
  Tuner tuner_;
  CycleClock clock_;
  bool has_step_under_way_ = false;
  NeighborView view_;
  std::uint32_t cells_max_ = 0;
  ScanJob cells_{};
  BondDistances distances_;
  const std::uint32_t* distance_starts_ = nullptr;
  const std::uint32_t* distance_partners_ = nullptr;
};

// The loops of a rebuild that both back ends share.
void count_cells(Device& device, const BuildJob& job, std::uint32_t* cell_counts);
void apply_bonded_rules(Device& device, const BuildJob& job, const std::uint32_t* starts,
                        const std::uint32_t* partners, BondedRules rules);

}  // namespace perdure::engine
