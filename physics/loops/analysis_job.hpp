#pragma once

#include <optional>

#include "physics/loops/analysis_subject.hpp"
#include "physics/loops/cluster_forest.hpp"
#include "runtime/device/device.hpp"

// What the engine and the loops of an analysis kernel know of each other.
namespace perdure::engine {

class AnalysisResults;

struct AnalysisJob {
  const void* kernel;  // on the device
  Scene scene;
  Group group;
  ClusterForest forest;
  bool is_backwards;  // see AnalysisSpec
  bool needs_mass;    // particles without one are left out of the group
};

// A KernelType's `loops`. A function is null if the kernel has no such hook.
struct AnalysisLoops {
  using Pass = void (*)(Device& device, const AnalysisJob& job);

  bool reads_neighbors = false, follows_motion = false, needs_pressure = false, integrates_forces = false;
  bool needs_undamped_motion = false;
  std::optional<ShareUse> shares;
  double (*default_cutoff)(const void* kernel) = nullptr;
  int (*default_nearest)(const void* kernel) = nullptr;
  void (*declare)(void* kernel, AnalysisResults& results) = nullptr;

  Pass measure = nullptr, measure_again = nullptr, join = nullptr, measure_cluster = nullptr;
  void (*conclude)(Device& device, const void* kernel, const analyses::Sample& sample) = nullptr;
};

}  // namespace perdure::engine
