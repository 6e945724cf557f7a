#pragma once

#include <array>
#include <optional>

#include "physics/neighbors/bond_distances.hpp"
#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/skin_tuner.hpp"
#include "physics/particles/particle_store.hpp"
#include "physics/simulation/model.hpp"

namespace perdure {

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

  double skin() const { return tuner_.skin(); }
  void hold_skin(std::optional<double> skin) {
    if (is_tuned_) tuner_.hold(skin);
  }

  // For the tuner.
  void pause() { tuner_.pause(); }
  void stepped(std::uint32_t peak) { tuner_.stepped(peak); }
  void expired(const Device& device, double cutoff, int dimensions);

 private:
  std::uint32_t particles_;
  bool is_tuned_;
  SkinTuner tuner_;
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

}  // namespace perdure
