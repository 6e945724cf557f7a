#include "tools/sweep/preflight.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/config/toml.hpp"
#include "io/input/build_system.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/signals.hpp"
#include "tools/run/ineffective_settings.hpp"
#include "tools/run/planned_simulation.hpp"
#include "tools/run/provenance.hpp"

namespace perdure::engine {
namespace {

template <class Work>
void in_the_name_of(const SweepPoint& point, Work work) {
  try {
    work();
  } catch (const Failure& failure) {
    fail(failure.code(), "{}\nThat is in the point {}", failure.what(), point.name);
  }
}

ParameterValue listed_value(const Setting& value) {
  if (value.kind() == Setting::Kind::text) return {value.text()};
  const bool is_number = value.kind() == Setting::Kind::integer || value.kind() == Setting::Kind::real;
  return {toml_text(value), is_number ? std::optional(value.real()) : std::nullopt};
}

// Exit 2 if the config would not have led to the newest checkpoint. Else, whether that is the last one.
bool ends_at_its_checkpoint(const Config& config, const files::Path& run_directory,
                            bool accept_kernel_change = true) {
  const std::vector<CheckpointFile> kept = list_checkpoints(run_directory);
  if (kept.empty()) return false;
  try {
    const Checkpoint checkpoint = read_checkpoint(kept.back());
    std::optional<PlannedSimulation> planned;
    DefaultKeys kernel_defaults;
    try {
      planned.emplace(config, config.model, checkpoint.snapshot, 0, &kernel_defaults);
    } catch (const Failure&) {
      require_same_physics(config, kernel_defaults, checkpoint);
      throw;
    }
    require_same_physics(config, kernel_defaults, checkpoint);
    if (!accept_kernel_change) {
      for (const std::string& change :
           Provenance(config, kernel_defaults, *planned->simulation).changed_kernels(checkpoint))
        fail(Exit::bad_input, "{}; if the edit is meant, add --accept-kernel-change", change);
    }
    return checkpoint.snapshot.step == final_step_of(config.model);
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) return false;  // its attempt will look for an older checkpoint
    fail(Exit::bad_input, "{}; or remove {} to start it again", failure.what(), run_directory.string());
  }
}

void stop_if_asked() {
  if (stop_signal() != 0)
    fail(Exit::stopped, "stopped by {} while checking the points", signal_name(stop_signal()));
}

}  // namespace

Manifest manifest_of(const Sweep& sweep) {
  Manifest manifest;
  for (const SweptKey& key : sweep.keys()) manifest.parameters.push_back({key.key, key.label});
  ListedPoint listed;
  for (const SweepPoint& point : sweep.points()) {
    if (point.replica == 0) {
      in_the_name_of(point, [&] {
        const Model model = sweep.config_of(point).model;
        if (model.stages.empty()) fail(Exit::bad_input, "there is no [[stage]], so there is nothing to run");
        listed = {.start_step = model.start_step, .total_steps = final_step_of(model)};
        for (const Setting& value : point.values) listed.values.push_back(listed_value(value));
      });
    }
    listed.name = point.name;
    listed.replica = point.replica;
    listed.seed = point.seed;
    manifest.points.push_back(listed);
  }
  return manifest;
}

void require_one_physics(const Sweep& sweep, const std::vector<PointProgress>& surveyed,
                         const WorkOrder& order, bool config_has_changed) {
  std::set<const SweepPoint*> sets_to_run;  // by their first replicas
  for (const PointProgress& progress : surveyed) {
    if (!progress.is_settled()) sets_to_run.insert(progress.point - progress.point->replica);
  }
  if (!files::exists(order.directory) || (sets_to_run.empty() && !config_has_changed)) return;
  bool has_compared = false;
  for (const SweepPoint& point : sweep.points()) {
    const SweepPoint* set = &point - point.replica;
    if (!config_has_changed && has_compared && !sets_to_run.contains(set)) continue;
    stop_if_asked();
    if (std::error_code unknown;
        !std::filesystem::is_directory(checkpoint_folder(order.directory / point.name), unknown))
      continue;
    ends_at_its_checkpoint(sweep.config_of(point), order.directory / point.name,
                           order.request.accept_kernel_change);
    sets_to_run.erase(set);
    has_compared = true;
  }
}

std::size_t check_points(const Sweep& sweep, std::vector<PointProgress>& surveyed, const WorkOrder& order) {
  std::set<const SweepPoint*> first_replicas;
  std::map<std::string, Points> by_system;  // building one is the slow part
  for (PointProgress& progress : surveyed) {
    const SweepPoint& point = *progress.point;
    stop_if_asked();
    if (progress.config_differs && !progress.is_running &&
        ends_at_its_checkpoint(sweep.config_of(point), order.directory / point.name) &&
        progress.has_finished_before) {
      progress.state = PointProgress::State::finished;
    }
    // A point that has saved steps builds no system again, and its input file may be gone.
    if (progress.is_settled() || progress.steps_saved > 0) continue;
    if (!first_replicas.insert(&point - point.replica).second) continue;
    const Config config = sweep.config_of(point);
    by_system[system_key(config)].push_back(&point);
  }

  std::size_t particles = 0;
  for (const auto& [system, points] : by_system) {
    std::optional<Snapshot> state;
    for (const SweepPoint* point : points) {
      stop_if_asked();
      in_the_name_of(*point, [&] {
        const Config config = sweep.config_of(*point);
        if (!state) state = snapshot_of(build_system(config));
        particles = std::max(particles, PlannedSimulation(config, config.model, *state).particles);
        refuse_ineffective_outputs(config, order.request.overrides, sweep.has_old_defaults());
        if (std::ranges::binary_search(order.injected, point))
          refuse_ineffective_injections(order.request.injections, config.model);
      });
    }
  }
  return particles;
}

}  // namespace perdure::engine
