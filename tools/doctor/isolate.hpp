#pragma once

// Runs a check in a child process, with a time limit.

#include <functional>

#include "tools/doctor/finding.hpp"

namespace perdure::engine::doctor {

using OnFinding = std::function<void(const Finding&)>;

struct Probe {
  std::string check;   // under which a hang, a crash or an exception is reported
  std::string advice;  // for a hang or a crash
  std::function<void(const OnFinding&)> body;
};

// Runs the probe in a child process, so that a hung driver or file system costs only `seconds`, and a sticky
// error only that child. The findings from before then are kept. The caller must have started neither CUDA
// nor a thread.
Findings isolate(const Probe& probe, double seconds);

}  // namespace perdure::engine::doctor
