#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "physics/system/units.hpp"
#include "runtime/settings/setting.hpp"

// The physics that a config asks for: its forces and stages, as they were written.
namespace perdure::engine {

class PotentialReader;

struct ForceSpec {
  std::string name;  // unique; defaults to the kind
  Setting settings;  // the whole [[force]] table, which the kernel's declaration checks
};

struct StageSpec {
  std::string name;
  std::int64_t steps = 0;
  double dt = 0;
  std::vector<Setting> integrators;      // a table each, which the kernel's declaration checks
  Setting forces;                        // by force name: false, or parameters that hold in this stage
  std::optional<Setting> box;            // the size or density that the stage ends at
  std::optional<double> force_limit;     // clamps each contribution, to remove overlaps
  std::int64_t equilibration_steps = 0;  // at its start, left out of averages and analyses

  bool activates(const ForceSpec& force) const {
    const bool by_default = force.settings.boolean_or("active", true);
    const std::optional<Setting> said = forces.find(force.name);
    return said ? said->kind() == Setting::Kind::table || said->boolean() : by_default;
  }
};

// Never changes results.
struct Tuning {
  std::optional<double> skin;
  std::optional<int> max_neighbors, threads_per_particle;
  bool fuse = true;  // false runs the phases of a step one by one
};

// The forces, stages, units and seed of a run.
struct Model {
  std::uint64_t seed = 0;
  std::int64_t start_step = 0;
  Units units = reduced_units;
  std::vector<ForceSpec> forces;
  std::vector<StageSpec> stages;  // may be empty, where only energies are wanted
  Tuning tuning;
  const PotentialReader* potential_reader = nullptr;  // reads the files that forces name

  Setting system;  // the [system] table, for what it says to ignore and for messages
  bool allows_unused_keys = false;
  bool is_trial = false;  // only energies or a kernel's tests are wanted, so the physics need not be complete
};

}  // namespace perdure::engine
