#include "tools/commands/shared_options.hpp"

#include <cstdlib>

#include "io/config/old_defaults.hpp"
#include "io/config/toml.hpp"
#include "io/potentials/potential_files.hpp"
#include "io/sweep/sweep.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/host.hpp"

namespace perdure::engine {

void DeviceOptions::declare(Options& options) {
  options.option("--device", "auto|cpu|gpu|gpu:N", device,
                 "Where to compute; auto is the CPU only without a GPU");
  options.option("--threads", "N", threads,
                 "Threads of the CPU back end (default: the cores allowed, or fewer while they are busy)");
}

ThreadCount DeviceOptions::thread_count() const {
  constexpr int most = 1024;
  if (threads) {
    if (*threads < 1 || *threads > most) fail(Exit::bad_input, "--threads must be from 1 to {}", most);
    return {static_cast<int>(*threads)};
  }
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const long wanted = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
  if (wanted >= 1 && wanted <= most) return {static_cast<int>(wanted)};
  const int cores = usable_cores();
  return {.most = cores, .adapts = cores > 1};
}

DeviceRequest DeviceOptions::request() const {
  DeviceRequest request = parse_device(device);
  request.threads = thread_count();
  return request;
}

void ConfigOptions::declare(Options& options) {
  declare_without_point(options);
  options.option("--point", "NAME", point, "Take one point of the config's [sweep], by its name or number");
}

std::string ConfigOptions::folder() const { return given_folder.empty() ? folder_of(path) : given_folder; }

Config ConfigOptions::load(bool with_old_defaults) const {
  if (!point.empty()) {
    Sweep sweep(path, overrides, folder());
    if (with_old_defaults) sweep.keep_old_defaults();
    return sweep.config_of(sweep.point_named(point));
  }
  Draft root = read_config_draft(path, folder(), overrides);
  if (with_old_defaults) add_old_defaults(root);
  return config_from(root.finish(), potential_files());
}

void ConfigOptions::declare_without_point(Options& options) {
  options.argument("CONFIG", path, "The TOML config");
  options.repeated("--set", "KEY=VALUE", overrides, "Override a config key, such as stage.0.steps=500");
  options.option("--config-folder", "DIR", given_folder,
                 "What the config's paths are relative to (default: its folder)");
}

}  // namespace perdure::engine
