#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace perdure::engine {

// Foresees after how many steps a neighbour list goes stale, so that the host can queue the next build
// without waiting to hear of it. A wrong forecast costs an early build, or some launches that do nothing.
class LifetimeForecast {
 public:
  // None if too little is known. `margin` makes an early build less likely.
  std::optional<std::uint32_t> steps(double skin, double margin) const {
    if (steps_ == 0) return std::nullopt;
    return static_cast<std::uint32_t>(std::ceil(scaled_to(skin) * (1 + margin)));
  }

  // A list that did not go stale was replaced early.
  void learn(double skin, std::uint32_t steps, bool went_stale) {
    early_builds_ = went_stale ? 0 : early_builds_ + 1;
    const double lifetime = went_stale ? steps : 1.2 * steps + 0.5;
    const double expected = scaled_to(skin);
    const bool is_far_off = lifetime < expected / 2 || lifetime > 2 * expected;
    steps_ = is_far_off ? lifetime : expected + 0.25 * (lifetime - expected);
    skin_ = skin;
    if (early_builds_ >= early_builds_max) steps_ = 0;
  }

 private:
  static constexpr int early_builds_max = 6;  // in a row

  double scaled_to(double skin) const { return skin_ > 0 && skin > 0 ? steps_ * skin / skin_ : steps_; }

  double steps_ = 0, skin_ = 0;
  int early_builds_ = 0;
};

}  // namespace perdure::engine
