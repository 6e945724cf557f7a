#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/os/files.hpp"

// sweep.json: the points of a sweep's directory, for readers that have no config.
namespace perdure::engine {

struct SweepParameter {
  std::string key;    // "system.number_density"
  std::string label;  // "number_density"
};

struct ParameterValue {
  std::string text;  // as TOML, but a text is without its quotes
  std::optional<double> number;
};

struct ListedPoint {
  std::string name;                    // of its directory
  std::vector<ParameterValue> values;  // one for each parameter
  std::int64_t replica = 0;            // from 0; the replicas of one set of values follow each other
  std::int64_t seed = 0;
  std::int64_t start_step = 0, total_steps = 0;
};

struct Manifest {
  std::vector<SweepParameter> parameters;
  std::vector<ListedPoint> points;
  bool has_old_defaults = false;                      // 0.1.0 began the sweep
  std::optional<std::vector<std::string>> overrides;  // the words of --set, which 0.1.0 did not record
};

bool is_sweep_directory(const files::Path& directory);

// The sweep's config with its overrides.
files::Path sweep_config_path(const files::Path& directory);

// Exit 2 if it is missing or damaged.
Manifest read_manifest(const files::Path& directory);

// Makes the directory, and changes only what differs. Several processes may call it at once.
void publish_manifest(const files::Path& directory, const Manifest& manifest, const std::string& config);

}  // namespace perdure::engine
