#pragma once

#include <functional>
#include <memory>
#include <string>

#include "physics/system/model.hpp"
#include "runtime/device/device.hpp"
#include "runtime/state/snapshot.hpp"

// Tests of the kernels that a model uses, with its own parameters and on its own system.
namespace perdure::engine::checks {

enum class Outcome { passed, failed, skipped };

struct Result {
  std::string subject;  // force "lj"
  std::string check;    // "finite difference"
  Outcome outcome;
  std::string detail;  // for a failure, what was seen and its likely cause
};

using OnResult = std::function<void(const Result&)>;
using OpenDevice = std::function<std::unique_ptr<Device>()>;

struct TestInput {
  const Model& model;
  const Snapshot& system;
  OpenDevice open_cpu;
  OpenDevice open_gpu;  // empty without one
};

// Finite values, force against energy, and the symmetry of pairs.
void check_forces(const TestInput& subject, const OnResult& tell);

// A split run against an unbroken one, and the CPU against the GPU, with every stage cut short.
void check_runs(const TestInput& subject, const OnResult& tell);

}  // namespace perdure::engine::checks
