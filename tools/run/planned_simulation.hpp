#pragma once

// Makes a simulation from a config, describes its memory plan, and runs it for commands that keep no run
// directory.

#include <functional>
#include <memory>
#include <string>

#include "io/config/config.hpp"
#include "io/input/build_system.hpp"
#include "io/output/averager.hpp"
#include "io/output/trajectory/options.hpp"
#include "physics/simulation/simulation.hpp"
#include "runtime/device/gpu.hpp"

namespace perdure::engine {

// A simulation that is planned but not started, with the sizes of its system.
struct PlannedSimulation {
  PlannedSimulation(const Config& config, const Model& given, const Snapshot& state, int neighbors_needed = 0,
                    DefaultKeys* defaults = nullptr, const Division& division = {});

  Model model;  // with the forces that come with the system
  std::unique_ptr<Simulation> simulation;
  std::size_t particles, checkpoint_bytes;
  int domains;                           // of which the plan is for one
  std::vector<std::size_t> frame_bytes;  // by trajectory
};

// `quantity` becomes that of each, and is needed only to write frames or to size them.
std::vector<TrajectoryOptions> trajectory_options(const Config& config,
                                                  const decltype(TrajectoryOptions::quantity)& quantity = {});
std::vector<AveragedStage> averaged_stages(const Config& config);

// The system, the stages, the memory and the sizes of the outputs, in lines.
std::string describe_plan(const Config& config, const PlannedSimulation& planned);

std::size_t host_bytes_of(const PlannedSimulation& planned, bool on_gpu);

// Exit 71, with the sizes, if this host could never hold the plan.
void require_host_memory(const PlannedSimulation& planned, bool on_gpu);

// These plan a simulation, check the memory, start it and call `work`. They start over with longer neighbour
// lists whenever those are outgrown. The first leaves out the analyses and the trajectories.
void compute(Config config, const Snapshot& state, const DeviceRequest& request,
             const std::function<void(Simulation&)>& work);
void compute_with_analyses(const Config& config, const Snapshot& state, const DeviceRequest& request,
                           const std::function<void(Simulation&)>& work, DefaultKeys* defaults = nullptr);

}  // namespace perdure::engine
