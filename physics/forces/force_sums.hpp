#pragma once

#include <vector>

#include "physics/forces/force_field.hpp"
#include "physics/loops/system_loops.hpp"

namespace perdure::engine {

// What the forces add up in a measured step: the virial, and the energy of each. The tail corrections go with
// them.
class ForceSums {
 public:
  static constexpr std::size_t virial_parts = 6;

  ForceSums(StateRegistry& registry, const ForceField& field, std::size_t stages)
      : tails_(field.forces().size()) {
    bool is_ramped = false;
    for (int stage = 0; stage < static_cast<int>(stages); ++stage) is_ramped |= field.is_ramped_in(stage);
    total_tails_.plan(registry, "sums", sizeof(Tail), is_ramped);
    registry.array("sums", sums_, size(), Lifetime::zeroed);
  }

  // One array on the device holds both, in this order.
  ExactSum* virial() const { return sums_; }
  ExactSum* energies() const { return sums_ + virial_parts; }
  std::size_t size() const { return virial_parts + tails_.size(); }
  void close(Device& device, const Moment& when) const { close_sums(device, sums_, size(), when); }

  std::size_t force_count() const { return tails_.size(); }
  Tail& tail(std::size_t force) { return tails_[force]; }
  Tail total_tail() const {
    Tail total;
    for (const Tail& part : tails_) total = {total.energy + part.energy, total.virial + part.virial};
    return total;
  }
  // For a barostat.
  StepTable& total_tails() { return total_tails_; }
  void write_total_tail(std::int64_t step) { new (total_tails_.row(step)) Tail(total_tail()); }

 private:
  ExactSum* sums_ = nullptr;
  std::vector<Tail> tails_;
  StepTable total_tails_;
};

}  // namespace perdure::engine
