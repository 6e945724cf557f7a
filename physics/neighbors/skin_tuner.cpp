#include "physics/neighbors/skin_tuner.hpp"

#include <algorithm>
#include <cmath>

namespace perdure {
namespace {

constexpr int builds_per_window = 8;
constexpr double capacity_share_max = 0.94;

}  // namespace

void SkinTuner::stepped(std::uint32_t peak) {
  if (is_held_) return;
  const Clock::time_point now = Clock::now();
  if (timing_) {
    double& least = built_ ? window_.building_seconds : window_.plain_seconds;
    least = std::min(least, std::chrono::duration<double>(now - last_step_).count());
  }
  last_step_ = now;
  timing_ = true;
  built_ = false;
  peak_ = peak;
  ++window_.steps;
}

double SkinTuner::cheapest_skin(const Limits& limits) const {
  const double lifetime = static_cast<double>(window_.steps) / window_.builds;
  const bool timed = window_.plain_seconds < window_.building_seconds && window_.building_seconds < 1e9;
  const double build_in_steps = timed ? window_.building_seconds / window_.plain_seconds - 1 : 2;
  const auto cost = [&](double skin) {
    const double growth = std::pow((limits.cutoff + skin) / (limits.cutoff + skin_), limits.dimensions);
    const double work = limits.fixed_share + (1 - limits.fixed_share) * growth;
    return work * (1 + build_in_steps * skin_ / (lifetime * skin));
  };
  double best = skin_;
  for (const double factor : {0.8, 0.9, 0.95, 1.05, 1.1, 1.25}) {
    if (cost(factor * skin_) < 0.999 * cost(best)) best = factor * skin_;
  }
  return best;
}

void SkinTuner::expired(const Limits& limits) {
  if (is_held_) return pause();
  built_ = true;
  double wanted = skin_;
  if (++window_.builds == builds_per_window) {
    wanted = cheapest_skin(limits);
    window_ = {};
  }
  // A system that grows denser gives up its skin before it outgrows the plan.
  const double room = capacity_share_max * limits.capacity / std::max(peak_, 1U);
  const double roomiest = (limits.cutoff + skin_) * std::pow(room, 1. / limits.dimensions) - limits.cutoff;
  skin_ = std::clamp(std::min(wanted, roomiest), 0.02 * limits.cutoff, 4 * limits.cutoff);
}

}  // namespace perdure
