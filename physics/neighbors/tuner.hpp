#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "runtime/recovery/tuned.hpp"

namespace perdure::engine {

// The life of one neighbour list. A time that was not measured is infinite.
struct Cycle {
  Tuned tuned;  // that it was built with
  std::uint32_t steps = 0, neighbors_peak = 0;
  double step_seconds = INFINITY, build_seconds = INFINITY;
};

// Chooses the skin and the GPU threads per particle ("lanes") that make steps cheapest, from how long steps
// and builds take and how long a list lasts. Reading the clock is harmless: no result depends on either.
class Tuner {
 public:
  struct Limits {
    double cutoff;
    int dimensions;
    std::uint32_t capacity;
    double likely_list_share;  // until a trial has measured it: see Shares
    bool tunes_skin, tries_skins, tries_lanes;
  };

  explicit Tuner(double skin) : tuned_{skin} {}
  const Tuned& tuned() const { return tuned_; }

  void set_lanes(int lanes);
  void limit_skin(double most) { tuned_.skin = std::fmin(tuned_.skin, most); }
  // While values are held, `on_list_expired` leaves them alone.
  void hold(std::optional<Tuned> held);
  bool is_held() const { return is_held_; }
  // The work has changed, so earlier timings no longer hold.
  void reset_timings();

  // Later lists may have been built already.
  void on_list_expired(const Cycle& cycle, const Limits& limits);

 private:
  // Minima, since whatever disturbs a timing only adds to it.
  struct Window {
    double cycles = 0, steps = 0;
    double step_seconds = INFINITY, build_seconds = INFINITY;

    bool is_timed() const { return std::isfinite(step_seconds + build_seconds); }
  };
  // Of the time of a step and of a build, the parts that grow with the length of the lists.
  struct Shares {
    double step, build;
  };
  // A few cycles with another skin or with other lanes, to be compared with the window before.
  struct Trial {
    enum class Of { skin, lanes } of;
    Tuned before;
    Window window;
  };

  Shares shares(const Limits& limits) const;
  double cheapest_skin(const Limits& limits) const;
  void add_to_window(const Cycle& cycle, const Limits& limits);
  void close_window(const Limits& limits);
  void try_skin();
  void try_lanes();
  void learn_shares(const Trial& trial, const Limits& limits);
  void compare_lanes(const Trial& trial);

  Tuned tuned_;
  bool is_held_ = false;
  Window window_;
  std::optional<Shares> shares_;
  std::optional<Trial> trial_;
  bool tries_more_lanes_ = true;
  int windows_ = 0, windows_a_round_ = 0;  // a round has one trial of each kind
};

}  // namespace perdure::engine
