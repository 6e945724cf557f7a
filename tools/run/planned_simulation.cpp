#include "tools/run/planned_simulation.hpp"

#include <algorithm>

#include "io/input/system_forces.hpp"
#include "io/storage/checkpoint.hpp"
#include "io/storage/upgrade.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/recovery/capacity_retry.hpp"

namespace perdure::engine {
namespace {

std::string bytes_text(std::size_t bytes) { return size_text(static_cast<double>(bytes)); }

std::string describe_stages(const Model& model) {
  std::string text = "stages\n";
  std::int64_t step = model.start_step;
  for (std::size_t i = 0; i < model.stages.size(); ++i) {
    const StageSpec& stage = model.stages[i];
    text += fmt::format("  {:<38} steps {} to {}, dt {}", fmt::format("{} {}", i, printable(stage.name)),
                        step, step + stage.steps, stage.dt);
    for (const Setting& integrator : stage.integrators) text += ", " + integrator.at("kind").text();
    text += "\n";
    step += stage.steps;
  }
  return text;
}

std::string describe_analyses(const Analyses& analyses) {
  std::string text;
  for (const Analyses::Summary& analysis : analyses.summaries())
    text += fmt::format("  {:<38} {} samples\n", printable(analysis.name), analysis.samples);
  return text.empty() ? text : "analyses\n" + text;
}

// Buffers of one name count as one.
std::vector<PlannedBuffer> largest_first(const MemoryPlan& plan, Place place) {
  std::vector<PlannedBuffer> merged;
  for (const PlannedBuffer& buffer : plan.buffers) {
    if (buffer.place != place) continue;
    const auto known = std::ranges::find(merged, buffer.name, &PlannedBuffer::name);
    if (known == merged.end()) {
      merged.push_back(buffer);
    } else {
      known->bytes += buffer.bytes;
    }
  }
  std::ranges::stable_sort(merged, std::greater(), &PlannedBuffer::bytes);
  return merged;
}

std::string describe_memory(const PlannedSimulation& planned) {
  const MemoryPlan& plan = planned.simulation->memory_plan();
  std::string text =
      fmt::format("memory plan{}, for {} neighbours a particle\n",
                  planned.domains > 1 ? fmt::format(" of the first of {} domains", planned.domains) : "",
                  planned.simulation->neighbor_capacity());
  for (const Place place : {Place::device, Place::host}) {
    const std::size_t total = plan.bytes(place);
    text += fmt::format("  {:<38} {:>10}  ({} bytes, {} a particle)\n",
                        place == Place::device ? "device" : "host", bytes_text(total), total,
                        total / std::max<std::size_t>(planned.particles / planned.domains, 1));
    std::size_t rest = 0;
    for (const PlannedBuffer& buffer : largest_first(plan, place)) {
      if (buffer.bytes < total / 500) {
        rest += buffer.bytes;
      } else {
        text += fmt::format("    {:<36} {:>10}\n", buffer.name, bytes_text(buffer.bytes));
      }
    }
    if (rest > 0) text += fmt::format("    {:<36} {:>10}\n", "smaller buffers", bytes_text(rest));
  }
  return text;
}

std::string describe_outputs(const Config& config, const PlannedSimulation& planned) {
  const std::int64_t last = steps_of(config).last;
  const auto line = [](const char* name, std::int64_t count, const char* what, std::size_t bytes_each) {
    return fmt::format("\n  {:<38} {:>10}  ({} {} of {})", name,
                       size_text(static_cast<double>(count) * static_cast<double>(bytes_each)), count, what,
                       bytes_text(bytes_each));
  };
  constexpr std::size_t bytes_of_a_cell = 16;
  std::string text =
      "outputs, about" + line("checkpoints", config.checkpoint.keep, "kept", planned.checkpoint_bytes);
  if (const std::int64_t every = config.checkpoint.keep_every; every > 0) {
    text += line("checkpoints for good", 1 + last / every - steps_of(config).first / every, "kept",
                 planned.checkpoint_bytes);
  }
  text += line("thermo.csv", config.thermo.schedule.count_through(last), "rows",
               bytes_of_a_cell * planned.simulation->thermo_columns().size());
  for (std::size_t i = 0; i < config.trajectories.size(); ++i) {
    const TrajectorySettings& trajectory = config.trajectories[i];
    text += line(trajectory_stem(trajectory.name).c_str(), trajectory.schedule.count_through(last), "frames",
                 planned.frame_bytes[i]);
  }
  return text;
}

std::vector<Setting> frame_quantities(const Config& config) {
  std::vector<Setting> all;
  for (const TrajectorySettings& trajectory : config.trajectories)
    all.insert(all.end(), trajectory.quantities.begin(), trajectory.quantities.end());
  return all;
}

}  // namespace

PlannedSimulation::PlannedSimulation(const Config& config, const Model& given, const Snapshot& state,
                                     int neighbors_needed, DefaultKeys* defaults, const Division& division)
    : model(with_system_forces(given, state)),
      simulation(std::make_unique<Simulation>(model, upgrade_snapshot(state), neighbors_needed,
                                              config.analyses, defaults, frame_quantities(config), division)),
      particles(SystemView(state).size()),
      checkpoint_bytes(perdure::engine::checkpoint_bytes(state) + simulation->analyses().added_bytes()),
      domains(division.ranks != nullptr ? division.ranks->size() : 1) {
  const auto quantity = [this](const std::string& name) -> const Array& {
    return simulation->quantity(name);
  };
  for (const TrajectoryOptions& options : trajectory_options(config, quantity))
    frame_bytes.push_back(perdure::engine::frame_bytes(state, options));
}

std::vector<TrajectoryOptions> trajectory_options(const Config& config,
                                                  const decltype(TrajectoryOptions::quantity)& quantity) {
  std::vector<TrajectoryOptions> all;
  for (const TrajectorySettings& each : config.trajectories) {
    all.push_back(
        {each.name, each.format, each.schedule, config.model.units, each.fields, each.group, {}, quantity});
    for (const Setting& name : each.quantities) all.back().quantities.push_back(name.text());
  }
  return all;
}

std::vector<AveragedStage> averaged_stages(const Config& config) {
  std::vector<AveragedStage> stages;
  std::int64_t step = config.model.start_step;
  for (const StageSpec& stage : config.model.stages) {
    stages.push_back(
        {stage.name, step + config.thermo.equilibration_steps[stages.size()], step + stage.steps});
    step += stage.steps;
  }
  return stages;
}

std::string describe_plan(const Config& config, const PlannedSimulation& planned) {
  std::string text = fmt::format("{} particles; forces:", planned.particles);
  for (const ForceSpec& force : planned.model.forces) text += " " + printable(force.name);
  if (planned.model.forces.empty()) text += " none";
  return text + "\n" + describe_stages(config.model) + describe_analyses(planned.simulation->analyses()) +
         describe_memory(planned) + describe_outputs(config, planned);
}

std::size_t host_bytes_of(const PlannedSimulation& planned, bool on_gpu) {
  const MemoryPlan& plan = planned.simulation->memory_plan();
  return plan.bytes(Place::host) + (on_gpu ? 0 : plan.bytes(Place::device));
}

void require_host_memory(const PlannedSimulation& planned, bool on_gpu) {
  const std::size_t planned_bytes = host_bytes_of(planned, on_gpu);
  const MemoryLimit limit = host_memory_limit();
  const std::size_t loading_bytes =
      planned.domains > 1 ? 0 : planned.checkpoint_bytes;  // or else it is paged
  if (planned_bytes + loading_bytes <= limit.bytes) return;
  fail(Exit::does_not_fit,
       "the plan needs {} of host memory, and {} more while it loads, but {} is {}; ask for more memory, or "
       "use fewer particles or a smaller tuning.skin or tuning.max_neighbors",
       bytes_text(planned_bytes), bytes_text(loading_bytes), limit.source, bytes_text(limit.bytes));
}

void compute(Config config, const Snapshot& state, const DeviceRequest& request,
             const std::function<void(Simulation&)>& work) {
  config.analyses.clear();
  config.trajectories.clear();
  compute_with_analyses(config, state, request, work);
}

void compute_with_analyses(const Config& config, const Snapshot& state, const DeviceRequest& request,
                           const std::function<void(Simulation&)>& work, DefaultKeys* defaults) {
  retry_while_capacity_grows([&](int neighbors_needed) {
    std::unique_ptr<Device> device;  // outlives the simulation
    const PlannedSimulation planned(config, config.model, state, neighbors_needed, defaults);
    require_host_memory(planned, wants_gpu(request));
    device = open_device(request);
    if (Gpu* gpu = as_gpu(*device))
      gpu->require_memory(planned.simulation->memory_plan().bytes(Place::device));
    planned.simulation->start(*device);
    work(*planned.simulation);
  });
}

}  // namespace perdure::engine
