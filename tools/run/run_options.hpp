#pragma once

#include "tools/commands/shared_options.hpp"
#include "tools/run/run_request.hpp"

namespace perdure::engine {

// How to run: the options that `run` and `sweep` have in common.
struct RunOptions {
  DeviceOptions device;
  std::string walltime, watchdog;
  std::vector<std::string> injections;
  bool check_kernels = false, separate_buffers = false, time_kernels = false, accept_kernel_change = false;
  bool accept_config_change = false;

  void declare(Options& options);
  // The request lacks a config and a directory, which request_for_run adds. The wall time counts from now.
  RunRequest request() const;
};

RunRequest request_for_run(RunRequest request, Config config, const files::Path& directory);

// Quotes the word, if need be, for a shell command.
std::string for_shell(const std::string& word);

// The path of this program.
std::string own_program();

}  // namespace perdure::engine
