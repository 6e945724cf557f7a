#pragma once

// Expands a config with a [sweep] table into the configs of its runs.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine {

inline constexpr std::size_t sweep_points_max = 100'000;

struct SweptKey {
  std::vector<std::string> parts;
  std::string key;    // "system.number_density"
  std::string label;  // "number_density": as few of the last parts as tell it from the other keys
};

// One run of a sweep.
struct SweepPoint {
  std::string name;             // of its directory
  std::vector<Setting> values;  // one for each key
  std::int64_t replica = 0;
  std::int64_t seed = 0;
};

// A config with a [sweep] table. A mistake in that table is an input error.
class Sweep {
 public:
  // Paths are relative to `folder`, or else to the config's own.
  Sweep(const std::string& path, const std::vector<std::string>& overrides,
        const std::optional<std::string>& folder = {});

  const std::vector<SweptKey>& keys() const { return keys_; }  // sorted by label
  // The replicas of one set of values follow each other.
  const std::vector<SweepPoint>& points() const { return points_; }
  const SweepPoint& point_named(const std::string& name_or_number) const;

  // For a sweep that 0.1.0 began: every point's config then gets that release's defaults.
  void keep_old_defaults() { has_old_defaults_ = true; }
  bool has_old_defaults() const { return has_old_defaults_; }

  // Checks the config, as config_from does.
  Config config_of(const SweepPoint& point) const;

  std::string resolved() const;  // the whole config with its overrides, as TOML

 private:
  Setting whole_;
  Draft base_;  // without [sweep]
  std::shared_ptr<const SettingSource> source_;
  std::vector<SweptKey> keys_;
  std::vector<SweepPoint> points_;
  bool has_old_defaults_ = false;
};

}  // namespace perdure::engine
