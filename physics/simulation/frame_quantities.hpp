#pragma once

#include <deque>
#include <string>
#include <vector>

#include "physics/analysis/analyses.hpp"
#include "physics/particles/particle_store.hpp"

namespace perdure::engine {

class Dynamics;

// The values for each particle that trajectories ask for by name: the quantities of analysis kernels, and
// named state. They are computed only when a frame wants them.
class FrameQuantities {
 public:
  struct Field {
    Array array;  // on the host, under the name that was asked for
    std::string definition;
    Measurement* measurement = nullptr;
    std::size_t place = 0;  // among its arrays
    const NamedState* state = nullptr;
  };

  // Refuses a name that is unknown, or fits several.
  FrameQuantities(const std::vector<Setting>& names, Dynamics& dynamics, StateRegistry& registry);

  bool reads(const Measurement& measurement) const;
  const Field& at(const std::string& name) const;
  std::size_t place_of(const std::string& name) const;
  const Array& measure(std::size_t place) const;

 private:
  Dynamics& dynamics_;
  std::deque<Field> fields_;
};

}  // namespace perdure::engine
