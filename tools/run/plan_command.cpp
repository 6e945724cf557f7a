#include <algorithm>
#include <cstdio>

#include "io/input/build_system.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/ranks/thread_ranks.hpp"
#include "tools/commands/shared_options.hpp"
#include "tools/run/ineffective_settings.hpp"
#include "tools/run/planned_simulation.hpp"
#include "tools/run/rank_job.hpp"
#include "tools/run/run_directory.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {
namespace {

// A plan is often made where there is no GPU, so that is no error.
void compare_with_gpus(std::size_t bytes) {
  try {
    const GpuIdentity largest = std::ranges::max(assigned_gpus(), {}, &GpuIdentity::total_bytes);
    if (bytes <= largest.total_bytes) return;
    fail(Exit::does_not_fit, "the plan needs {} of device memory, but the {} has {}",
         size_text(static_cast<double>(bytes)), largest.name,
         size_text(static_cast<double>(largest.total_bytes)));
  } catch (const GpuUnavailable& unavailable) {
    warn(fmt::format("the plan was not compared with a GPU's memory: {}", unavailable.what()));
  }
}

void print_phases(const Simulation& simulation) {
  const std::vector<StepOutline> outlines = simulation.step_outlines();
  for (std::size_t stage = 0; stage < outlines.size(); ++stage) {
    std::string text = fmt::format("phases of a step in stage {}", stage);
    for (const std::string& phase : outlines[stage].phases) text += "\n  " + printable(phase);
    for (const std::string& fusion : outlines[stage].fusions) text += "\n  fused: " + printable(fusion);
    std::puts(text.c_str());
  }
}

class Plan final : public Command {
 public:
  void declare(Options& options) override {
    config_.declare(options);
    options.option("--dir", "DIR", directory_,
                   "The run directory, as for run: one of 0.1.0 keeps its defaults");
    device_.declare(options);
    options.option("--domains", "N", domains_, "Plan for one of so many ranks");
  }

  Exit run() override {
    const bool on_gpu = wants_gpu(device_.request());
    const files::Path path(config_.path);
    const bool is_stored = directory_.empty() && path == resolved_config_path(path.parent_path());
    const bool is_old = has_old_defaults(is_stored ? path.parent_path() : run_directory_of(path, directory_));
    const Config config = config_.load(is_old);
    const int domains = checked_domains(domains_.value_or(1), 1 << 16);
    ThreadRanks ranks(domains);
    const std::unique_ptr<Communicator> leader = ranks.communicator(0);
    if (domains > 1) page_whole_system(run_directory_of(path, directory_));
    const PlannedSimulation planned(config, config.model, snapshot_of(build_system(config)), 0, nullptr,
                                    {domains > 1 ? leader.get() : nullptr});
    std::puts(describe_plan(config, planned).c_str());
    print_phases(*planned.simulation);
    for (const std::string& note : planned.simulation->analyses().notes()) warn(note);
    refuse_ineffective_outputs(config, config_.overrides, is_old);
    require_host_memory(planned, on_gpu);
    if (on_gpu) compare_with_gpus(planned.simulation->memory_plan().bytes(Place::device));
    return Exit::finished;
  }

 private:
  ConfigOptions config_;
  DeviceOptions device_;
  std::string directory_;
  std::optional<std::int64_t> domains_;
};

const Registered<Plan> plan_command(Topic::running, "plan",
                                    "Check a config; print its stages, phases, memory and output sizes");

}  // namespace
}  // namespace perdure::engine
