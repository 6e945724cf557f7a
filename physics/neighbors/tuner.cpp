#include "physics/neighbors/tuner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace perdure::engine {
namespace {

constexpr int cycles_per_window = 8, cycles_per_trial = 4;
constexpr int windows_a_round_min = 4, windows_a_round_max = 128;
constexpr double capacity_share_max = 0.94;
constexpr double clear_gain = 0.98;

// By how much the lists lengthen.
double growth(double from_skin, double to_skin, const Tuner::Limits& limits) {
  return std::pow((limits.cutoff + to_skin) / (limits.cutoff + from_skin), limits.dimensions) - 1;
}

}  // namespace

void Tuner::set_lanes(int lanes) {
  reset_timings();
  tuned_.lanes =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(lanes, 1, Tuned::lanes_max))));
}

void Tuner::hold(std::optional<Tuned> held) {
  is_held_ = held.has_value();
  if (!held) return;
  set_lanes(held->lanes);
  tuned_.skin = held->skin;
}

void Tuner::reset_timings() {
  if (trial_) tuned_ = trial_->before;
  trial_.reset();
  shares_.reset();
  window_ = {};
  windows_ = windows_a_round_ = 0;
}

Tuner::Shares Tuner::shares(const Limits& limits) const {
  return shares_.value_or(Shares{limits.likely_list_share, limits.likely_list_share});
}

// A list lasts in proportion to its skin.
double Tuner::cheapest_skin(const Limits& limits) const {
  const double now = tuned_.skin, lifetime = window_.steps / window_.cycles;
  const double build_in_steps = window_.is_timed() ? window_.build_seconds / window_.step_seconds : 2;
  const auto cost = [&, share = shares(limits)](double skin) {
    const double longer = growth(now, skin, limits);
    return 1 + share.step * longer + (1 + share.build * longer) * build_in_steps * now / (lifetime * skin);
  };
  double best = now;
  for (const double factor : {0.8, 0.9, 0.95, 1.05, 1.1, 1.25}) {
    if (cost(factor * now) < 0.999 * cost(best)) best = factor * now;
  }
  return best;
}

// A narrower one, since a wider one might reach a crystal's next shell and outgrow the capacity.
void Tuner::try_skin() {
  trial_ = {Trial::Of::skin, tuned_, window_};
  tuned_.skin *= 0.7;
}

void Tuner::try_lanes() {
  trial_ = {Trial::Of::lanes, tuned_, window_};
  tries_more_lanes_ = tuned_.lanes == 1 || (tries_more_lanes_ && tuned_.lanes < Tuned::lanes_max);
  tuned_.lanes = tries_more_lanes_ ? 2 * tuned_.lanes : tuned_.lanes / 2;
}

void Tuner::learn_shares(const Trial& trial, const Limits& limits) {
  const double longer = growth(trial.before.skin, tuned_.skin, limits);
  tuned_.skin = trial.before.skin;
  if (std::abs(longer) < 0.03 || !window_.is_timed()) return;
  // One trial may have been disturbed, so it does not decide alone.
  const auto learnt = [longer](double share, double time_ratio) {
    return 0.3 * share + 0.7 * std::clamp((time_ratio - 1) / longer, 0.05, 1.);
  };
  shares_ = {learnt(shares(limits).step, window_.step_seconds / trial.window.step_seconds),
             learnt(shares(limits).build, window_.build_seconds / trial.window.build_seconds)};
}

void Tuner::compare_lanes(const Trial& trial) {
  if (window_.step_seconds < clear_gain * trial.window.step_seconds) {
    windows_a_round_ = 0;
  } else {
    tuned_.lanes = trial.before.lanes;
    tries_more_lanes_ = !tries_more_lanes_;
  }
}

// Rounds grow longer until one finds better lanes.
void Tuner::close_window(const Limits& limits) {
  if (const std::optional<Trial> trial = std::exchange(trial_, std::nullopt))
    return trial->of == Trial::Of::skin ? learn_shares(*trial, limits) : compare_lanes(*trial);
  if (++windows_ > std::max(windows_a_round_, windows_a_round_min)) {
    windows_ = 1;
    windows_a_round_ = std::clamp(2 * windows_a_round_, windows_a_round_min, windows_a_round_max);
  }
  if (window_.is_timed() && windows_ == 2 && limits.tries_skins) return try_skin();
  if (window_.is_timed() && windows_ == 4 && limits.tries_lanes) return try_lanes();
  if (limits.tunes_skin) tuned_.skin = cheapest_skin(limits);
}

void Tuner::add_to_window(const Cycle& cycle, const Limits& limits) {
  window_ = {window_.cycles + 1, window_.steps + cycle.steps,
             std::min(window_.step_seconds, cycle.step_seconds),
             std::min(window_.build_seconds, cycle.build_seconds)};
  if (window_.cycles < (trial_ ? cycles_per_trial : cycles_per_window)) return;
  close_window(limits);
  window_ = {};
}

void Tuner::on_list_expired(const Cycle& cycle, const Limits& limits) {
  if (is_held_) return;
  // A system that grows denser gives up its skin before it outgrows the plan.
  const double room = capacity_share_max * limits.capacity / std::max(cycle.neighbors_peak, 1U);
  const double widest =
      (limits.cutoff + cycle.tuned.skin) * std::pow(room, 1. / limits.dimensions) - limits.cutoff;

  const bool is_of_these_values =
      cycle.tuned.lanes == tuned_.lanes && std::abs(cycle.tuned.skin - tuned_.skin) <= 0.04 * tuned_.skin;
  if (is_of_these_values) add_to_window(cycle, limits);
  if (limits.tunes_skin)
    tuned_.skin = std::clamp(std::min(tuned_.skin, widest), 0.02 * limits.cutoff, 4 * limits.cutoff);
}

}  // namespace perdure::engine
