#pragma once

#include "physics/simulation/simulation.hpp"
#include "physics/step/workspace.hpp"

namespace perdure::engine {

// Turns the sums of a measured step into a row of the thermo log.
class ThermoReader {
 public:
  ThermoReader(StateRegistry& registry, const Model& model, std::deque<Stage>& stages);

  const std::vector<std::string>& columns() const { return columns_; }

  const Energies& energies(Workspace& work, const Box& box);
  std::span<const std::optional<double>> read(Workspace& work, Stage& stage, std::int64_t step);

 private:
  // Sums of m v_a v_b. Also sets kick_energies_.
  std::array<double, 6> kinetic_tensor(const Workspace& work, Stage& stage, std::int64_t step);

  Units units_;
  std::vector<double> kick_energies_;  // by integrator
  std::vector<std::string> columns_;
  std::vector<std::optional<double>> row_;
  ExactSum* kinetic_ = nullptr;
  std::vector<ExactSum> on_host_;
  Energies energies_;
};

}  // namespace perdure::engine
