#pragma once

#include <cstddef>
#include <vector>

#include "physics/forces/force_inputs.hpp"
#include "physics/particles/particle_store.hpp"

namespace perdure::engine {

// The named per-particle state of one force: where it lies on the device, and stand-ins for the two particles
// of a Probe.
class ForceState {
 public:
  explicit ForceState(const ForceInputs& inputs);

  // Once the shared state is planned.
  void connect(const ParticleStore& store);
  void point_to_device(std::byte* kernel) const;

  void point_to_probe(std::byte* kernel) const;
  // Gives the two particles other values: some particles' starting values, or made-up ones where those are
  // all zero, since zeros would hide most of a kernel.
  void draw(std::uint32_t point);
  void swap();

 private:
  struct Field {
    const StateField& declared;
    std::size_t row_bytes;
    std::vector<std::byte> samples, of_probe;
    const NamedState* shared = nullptr;
  };

  std::vector<Field> fields_;
};

}  // namespace perdure::engine
