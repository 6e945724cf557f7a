#pragma once

#include <optional>

#include "io/config/config.hpp"
#include "runtime/device/gpu.hpp"
#include "runtime/os/files.hpp"
#include "runtime/recovery/injection.hpp"

namespace perdure::engine {

class SweepContext;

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
  bool accept_config_change = false;
  std::string sanitizer_command;

  // For a point of a sweep, which says little and takes the GPU that `device` leads to.
  SweepContext* company = nullptr;
  bool on_probation = false;  // stops at the first checkpoint beyond the steps of its faults
};

}  // namespace perdure::engine
