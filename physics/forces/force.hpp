#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "physics/forces/force_entries.hpp"

// What every family of forces has in common.
namespace perdure::engine {

class Domain;
struct Requests;

// One [[force]] of the config. Its launch adds to the force array.
class Force : public ForceEntries {
 public:
  using ForceEntries::ForceEntries;

  // Above zero for a force that reads the neighbour list.
  virtual double cutoff(int /*stage*/) const { return 0; }
  virtual double cutoff_between(int stage, std::uint32_t /*a*/, std::uint32_t /*b*/) const {
    return cutoff(stage);
  }
  virtual double shortest_cutoff(int stage) const { return cutoff(stage); }  // of any two types
  // Whether it can do with a TileList. The second is called if any stage may have one.
  virtual bool takes_tiles(int /*stage*/) const { return false; }
  virtual void plan_tiles(StateRegistry& /*registry*/, std::size_t /*particles*/) {}
  // Once the room is known: the memory that grows with the slots. `domain` is null for a whole system.
  virtual void plan_slots(StateRegistry& /*registry*/, SlotRoom /*room*/, Domain* /*domain*/) {}
  // In a domain: names the particles that it needs beside the neighbours.
  virtual void request_ghosts(Device& /*device*/, const ParticleArrays& /*particles*/,
                              const Requests& /*requests*/) {}
  // Whether its launch can begin before the ghosts have come, and itself waits for them.
  virtual bool overlaps_halo() const { return false; }
  // Once the neighbour list is planned. See NeighborList::Needs.
  virtual void plan_rows(StateRegistry& /*registry*/, const SystemView& /*system*/,
                         const NeighborView& /*list*/, double /*compression*/, int /*neighbors_needed*/) {}
  // A quantum that is small beside its own error, or 0.
  virtual double negligible_force() const { return 0; }
  // For pairs one, two and three bonds apart.
  virtual std::array<Real, 3> bonded_weights() const { return {1, 1, 1}; }

  // The particles have new slots. It is called before the first launch of a stage too.
  virtual void after_sort(Device& /*device*/, const ParticleArrays& /*particles*/) {}
  // The neighbour list is new. This follows `after_sort`.
  virtual void after_list(Device& /*device*/, const ParticleArrays& /*particles*/,
                          const NeighborView& /*list*/, Status* /*status*/) {}

  // For `test-kernels`: how large its contributions usually are at this mean spacing; 0 if it cannot say.
  virtual double typical_force(const Box& /*box*/, double /*spacing*/) { return 0; }
  virtual Tail tail() { return {}; }
  // Adds one particle's part of that.
  virtual void add_tails_by_type(std::span<Tail> /*tails*/) {}

  // Its loops must `begin` the job, and honour its `sets_forces`. The job's entries are the table's rows.
  virtual void launch(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& fused) = 0;
  // Work that must precede the launch, and needs no other force: a mesh, and the first pass over tiles. A GPU
  // does it beside the other forces. The first describes a mesh, and is empty without one.
  virtual std::string early_work(int /*stage*/) const { return ""; }
  virtual void launch_early(Device& /*device*/, const ForceJob& /*job*/, PairLaunch /*pairs*/) {}
  // Between batches: adds each particle's part to the job's `shares`, and changes nothing else. The first is
  // called once while planning, if the second may be.
  virtual void plan_shares(StateRegistry& /*registry*/) {}
  virtual void add_shares(Device& /*device*/, const ForceJob& /*job*/, PairLaunch /*pairs*/) {}
  // Not null if the launch leaves its forces there, for add_term_forces.
  virtual const TermList* terms() const { return nullptr; }
};

std::unique_ptr<Force> make_force(const ForceInputs& inputs);

std::unique_ptr<Force> make_pair_force(const ForceInputs& inputs);
std::unique_ptr<Force> make_gather_force(const ForceInputs& inputs);
std::unique_ptr<Force> make_term_force(const ForceInputs& inputs);
std::unique_ptr<Force> make_external_force(const ForceInputs& inputs);

}  // namespace perdure::engine
