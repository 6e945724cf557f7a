#pragma once

#include <optional>

#include "io/config/config.hpp"
#include "runtime/device/gpu.hpp"
#include "runtime/os/files.hpp"
#include "runtime/recovery/injection.hpp"

namespace perdure::engine {

class Leader;
class SweepContext;

// Everything that the command line and the config say about one run.
struct RunRequest {
  Config config;
  std::string config_path;
  std::vector<std::string> overrides;  // of --set, which `config` has already
  bool has_old_defaults = false;       // `config` has had add_old_defaults, and so will every resume
  files::Path directory;
  DeviceRequest device;
  std::optional<double> deadline, watchdog_seconds;
  std::vector<Injection> injections;
  bool check_kernels = false, separate_buffers = false, time_kernels = false, accept_kernel_change = false;
  bool accept_config_change = false, only_checks = false;
  std::string sanitizer_command;

  Leader* leader = nullptr;  // if ranks share the run

  // Set for a point of a sweep, which prints little and takes the GPU that `device` leads to.
  SweepContext* sweep_context = nullptr;
  bool is_trial_alone = false;  // stops at the first checkpoint beyond the steps of its faults
};

}  // namespace perdure::engine
