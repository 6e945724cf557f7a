#include "tools/sweep/ineffective_seeds.hpp"

#include <algorithm>
#include <set>

#include "io/config/toml.hpp"
#include "io/input/build_system.hpp"
#include "physics/kernels/registry.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/failure.hpp"
#include "tools/run/planned_simulation.hpp"

namespace perdure::engine {
namespace {

// The trial is made on the CPU, before any point starts.
constexpr std::size_t sets_tried_max = 8, seeds_tried_max = 4, trial_particles_max = 250'000;
constexpr std::int64_t trial_steps_of_a_stage = 3;

// A user's kernel may draw at any step, and DPD once two particles meet, so no short trial can tell.
bool may_draw_later(const Model& model) {
  const auto may_draw = [](const KernelType& type) { return !type.is_built_in() || type.name == "dpd"; };
  for (const StageSpec& stage : model.stages) {
    for (const Setting& integrator : stage.integrators) {
      if (may_draw(find_integrator(integrator))) return true;
    }
    for (const ForceSpec& force : model.forces) {
      if (stage.activates(force) && may_draw(find_force(force.settings))) return true;
    }
  }
  return false;
}

Setting without_need_to_converge(const Setting& integrator) {
  if (find_integrator(integrator).name != "fire") return integrator;
  const auto source = std::make_shared<const SettingSource>(SettingSource{"the trial of the seed"});
  Draft root = parse_toml("fire = " + toml_text(integrator), source);
  root.find("fire")->set("must_converge", false);
  return root.find("fire")->finish(integrator.key());
}

std::string digest_after_trial(Config config, const Snapshot& start, int threads) {
  for (StageSpec& stage : config.model.stages) {
    stage.steps = std::min(stage.steps, trial_steps_of_a_stage);
    stage.equilibration_steps = 0;
    stage.box.reset();
    std::ranges::transform(stage.integrators, stage.integrators.begin(), without_need_to_converge);
  }
  std::string result;
  compute(config, start, {.kind = DeviceRequest::Kind::cpu, .threads = {threads}},
          [&](Simulation& simulation) {
            while (simulation.step() < simulation.final_step())
              simulation.advance(simulation.step() + 1, true);
            result = digest(simulation.capture());
          });
  return result;
}

// False wherever that is not certain.
bool is_the_same_run(const Sweep& sweep, SweepPoint point, const std::set<std::int64_t>& seeds, int threads) {
  try {
    std::vector<Config> configs;
    Snapshot start;
    for (const std::int64_t seed : seeds) {
      point.seed = seed;
      const Config& config = configs.emplace_back(sweep.config_of(point));
      if (config.model.allows_unused_keys || may_draw_later(config.model)) return false;
      const Configuration system = build_system(config);
      if (system.size() > trial_particles_max) return false;
      Snapshot built = snapshot_of(system);
      if (configs.size() > 1 && digest(built) != digest(start)) return false;
      start = std::move(built);
    }
    return digest_after_trial(configs[0], start, threads) == digest_after_trial(configs[1], start, threads);
  } catch (const Failure&) {
    return false;  // if the point itself has a mistake, its own check names it
  }
}

}  // namespace

void refuse_ineffective_seeds(const Sweep& sweep, int threads) {
  const std::vector<SweepPoint>& points = sweep.points();
  const bool sweeps_seed = std::ranges::count(sweep.keys(), "seed", &SweptKey::key) != 0;
  std::set<std::int64_t> seeds;
  for (const SweepPoint& point : points) {
    if (seeds.size() == seeds_tried_max || (!sweeps_seed && point.replica == 0 && !seeds.empty())) break;
    seeds.insert(point.seed);
  }
  if (seeds.size() < 2) return;
  // One set of values that draws is enough, as where a temperature is swept from 0.
  const std::size_t replicas = points.back().replica + 1, sets = points.size() / replicas;
  const std::size_t tries = std::min(sets, sets_tried_max);
  for (std::size_t i = 0; i < tries; ++i) {
    const std::size_t set = i * (sets - 1) / std::max<std::size_t>(tries - 1, 1);
    if (!is_the_same_run(sweep, points[set * replicas], seeds, threads)) return;
  }
  fail(Exit::bad_input,
       "{} has no effect: nothing draws a random number, so every seed gives the same run. To make the runs "
       "differ, set system.temperature, which draws new velocities, or use an integrator with noise, such as "
       "langevin; or set allow_unused_keys = true at the top",
       sweeps_seed ? "[sweep]: seed" : "sweep.replicas");
}

}  // namespace perdure::engine
