#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace perdure {

// Chooses the skin that makes steps cheapest, from how long steps and builds take and how long a list lasts.
// It reads the clock, which is harmless: no bit depends on the skin.
class SkinTuner {
 public:
  struct Limits {
    double cutoff;
    int dimensions;
    std::uint32_t capacity;
    double fixed_share;  // of a step's time, the part that no neighbour count changes
  };

  explicit SkinTuner(double skin) : skin_(skin) {}
  double skin() const { return skin_; }

  // While a skin is held, `expired` leaves it alone.
  void hold(std::optional<double> skin) {
    is_held_ = skin.has_value();
    skin_ = skin.value_or(skin_);
  }

  // The time until the next `stepped` is not a step's.
  void pause() { timing_ = false; }
  // Once a step, at the same point of it. `peak` is the most neighbours in the list.
  void stepped(std::uint32_t peak);
  // Before the build that this step needs.
  void expired(const Limits& limits);

 private:
  using Clock = std::chrono::steady_clock;

  // Minima, since whatever disturbs a timing only adds to it.
  struct Window {
    int steps = 0, builds = 0;
    double plain_seconds = 1e9, building_seconds = 1e9;
  };

  double cheapest_skin(const Limits& limits) const;

  double skin_;
  std::uint32_t peak_ = 0;
  Window window_;
  Clock::time_point last_step_;
  bool is_held_ = false, timing_ = false, built_ = false;
};

}  // namespace perdure
