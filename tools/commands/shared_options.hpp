#pragma once

// Command-line options that several commands have.

#include "runtime/device/gpu.hpp"
#include "tools/commands/command.hpp"

namespace perdure::engine {

// --device and --threads.
struct DeviceOptions {
  std::string device = "auto";
  std::optional<std::int64_t> threads;

  void declare(Options& options);
  // As asked for, or else OMP_NUM_THREADS, or else the cores that this process may use.
  ThreadCount thread_count() const;
  DeviceRequest request() const;
};

struct Config;

// CONFIG, --set, --config-folder and --point.
struct ConfigOptions {
  std::string path, point, given_folder;
  std::vector<std::string> overrides;

  void declare(Options& options);
  void declare_without_point(Options& options);
  std::string folder() const;                         // what the config's paths are relative to
  Config load(bool with_old_defaults = false) const;  // see add_old_defaults
};

}  // namespace perdure::engine
