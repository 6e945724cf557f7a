#include "io/config/config.hpp"
#include "io/input/build_system.hpp"
#include "physics/simulation/simulation.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/settings/setting_draft.hpp"
#include "tools/doctor/checks.hpp"

namespace perdure::engine::doctor {
namespace {

constexpr int cells = 8, steps = 100;

// A melting crystal: it sorts, rebuilds its lists and draws noise.
Config trial_config() {
  const Draft system = Draft::table({{"lattice", "fcc"},
                                     {"cells", Draft::list({cells, cells, cells})},
                                     {"number_density", 0.8442},
                                     {"temperature", 1.44}});
  const Draft pair = Draft::table({{"A", Draft::table({{"epsilon", 1.0}, {"sigma", 1.0}})}});
  const Draft force =
      Draft::table({{"kind", "lj"}, {"cutoff", 2.5}, {"params", Draft::table({{"A", pair}})}});
  const Draft integrator = Draft::table({{"kind", "langevin"}, {"temperature", 1.0}, {"damping_time", 1.0}});

  Config config;
  config.system = system.finish("system");
  config.model.forces = {{"lj", force.finish("force.0")}};
  config.model.stages = {{"trial", steps, 0.005, {integrator.finish("stage.0.integrator")}}};
  return config;
}

}  // namespace

Finding check_run(Device& device, const std::string& cpu_digest) {
  const Config config = trial_config();
  Simulation simulation(config.model, snapshot_of(build_system(config)));
  simulation.start(device);
  simulation.advance(simulation.final_step(), true);
  const std::string result = digest(simulation.capture());

  Finding finding{
      device.is_gpu() ? "run" : "cpu",
      Verdict::ok,
      fmt::format("{} steps of {} particles end on digest {}", steps, 4 * cells * cells * cells, result),
      {{"digest", result}}};
  if (result == cpu_digest) {
    finding.message += ", as on the CPU";
  } else if (!cpu_digest.empty()) {
    finding.verdict = Verdict::failed;
    finding.message +=
        fmt::format(", but on the CPU {}. {}; if every GPU differs, report a bug", cpu_digest, leave_node);
  }
  return finding;
}

}  // namespace perdure::engine::doctor
