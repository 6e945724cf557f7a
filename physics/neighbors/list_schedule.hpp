#pragma once

#include <optional>

#include "physics/neighbors/lifetime_forecast.hpp"
#include "physics/neighbors/tuner.hpp"
#include "physics/system/model.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine {

// Says when the next neighbour list is due, and with what skin. The host queues builds and steps, and hears
// of them later, in the same order.
class ListSchedule {
 public:
  ListSchedule(const SystemView& system, const Tuning& tuning, int domains, double first_skin);

  // Domains plan their ghosts for this.
  static double widest_skin_of_domains(const Tuning& tuning, double cutoff) {
    return tuning.skin.value_or(cutoff / 2);
  }

  // `cutoff` is that of most pairs.
  void begin_stage(double cutoff, std::uint32_t capacity);

  // What is queued.
  const Tuned& begin_list(const Device& device);
  // All domains take the leader's.
  void set_skin(double skin) { latest_.skin = skin; }
  void add_steps(std::uint32_t steps) { age_ += steps; }
  const Tuned& latest() const { return latest_; }
  std::uint32_t age() const { return age_; }
  // The steps that the latest list is expected to last from now, if there is a forecast.
  std::optional<std::uint32_t> steps_left(const Device& device) const;

  // What is heard. `built_with` is what begin_list returned. `seconds` may be infinite.
  void on_built(const Device& device, const Tuned& built_with, std::uint32_t neighbors_peak, double seconds);
  void on_steps(const Device& device, std::uint32_t steps, double seconds, bool is_stale);
  void on_step_time(double seconds) { add_time(1, seconds); }  // of one that was counted already
  bool is_stale() const { return is_stale_; }
  void on_box(bool is_small) { needs_images_ = is_small; }
  bool needs_images() const { return needs_images_; }

  const Tuned& tuned() const { return tuner_.tuned(); }
  void hold_tuning(std::optional<Tuned> held);

  // Those of all the simulations on the device.
  double particles_on(const Device& device) const { return particles_ * device.sharers(); }

 private:
  void add_time(std::uint32_t steps, double seconds);
  void close_cycle(const Device& device, bool went_stale);

  double particles_;
  int dimensions_;
  bool is_divided_;
  std::optional<double> fixed_skin_;
  std::optional<int> fixed_lanes_;
  int planned_lanes_ = 0;
  double cutoff_ = 0;
  std::uint32_t capacity_ = 0;
  Tuner tuner_;
  LifetimeForecast forecast_;

  Tuned latest_;
  std::uint32_t age_ = 0, unheard_builds_ = 0;
  bool is_stale_ = true, needs_images_ = false;

  std::optional<Cycle> cycle_;  // of the list last heard of, until it has ended
  double timed_steps_ = 0, timed_seconds_ = 0;
};

}  // namespace perdure::engine
