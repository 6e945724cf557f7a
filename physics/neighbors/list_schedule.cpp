#include "physics/neighbors/list_schedule.hpp"

#include <algorithm>
#include <utility>

namespace perdure::engine {
namespace {

// Enough threads to fill a large GPU, however few the particles.
int first_lanes(double particles) {
  return particles < 12'000 ? 8 : particles < 50'000 ? 4 : particles < 150'000 ? 2 : 1;
}

// A GPU with little to do spends this share of its time waiting, whatever the lists hold.
double idle_share(const Device& device, double particles) {
  return device.is_gpu() ? 30'000 / (30'000 + particles) : 0;
}

}  // namespace

ListSchedule::ListSchedule(const SystemView& system, const Tuning& tuning, int domains, double first_skin)
    : particles_(static_cast<double>(system.size()) / domains),
      dimensions_(system.box.dimensions),
      is_divided_(domains > 1),
      fixed_skin_(tuning.skin),
      fixed_lanes_(tuning.threads_per_particle),
      tuner_(first_skin) {}

void ListSchedule::begin_stage(double cutoff, std::uint32_t capacity) {
  cutoff_ = cutoff;
  capacity_ = capacity;
  is_stale_ = true;
  cycle_.reset();
  forecast_ = {};
  tuner_.reset_timings();
}

void ListSchedule::hold_tuning(std::optional<Tuned> held) {
  if (held) held = {fixed_skin_.value_or(held->skin), fixed_lanes_.value_or(held->lanes)};
  tuner_.hold(held);
}

const Tuned& ListSchedule::begin_list(const Device& device) {
  const int lanes = device.is_gpu() ? fixed_lanes_.value_or(first_lanes(particles_on(device))) : 1;
  if (lanes != std::exchange(planned_lanes_, lanes) && !tuner_.is_held()) tuner_.set_lanes(lanes);
  ++unheard_builds_;
  is_stale_ = false;
  age_ = 0;
  if (is_divided_) tuner_.limit_skin(widest_skin_of_domains({fixed_skin_}, cutoff_));
  return latest_ = tuner_.tuned();
}

// Where launches cost little beside a build, it is better to queue too many steps than too few.
std::optional<std::uint32_t> ListSchedule::steps_left(const Device& device) const {
  const auto lifetime = forecast_.steps(latest_.skin, 0.08 * (1 - idle_share(device, particles_on(device))));
  if (!lifetime) return std::nullopt;
  return *lifetime - std::min(*lifetime, age_);
}

void ListSchedule::on_built(const Device& device, const Tuned& built_with, std::uint32_t neighbors_peak,
                            double seconds) {
  if (cycle_) close_cycle(device, false);
  --unheard_builds_;
  cycle_ = {.tuned = built_with, .neighbors_peak = neighbors_peak, .build_seconds = seconds};
  timed_steps_ = timed_seconds_ = 0;
}

void ListSchedule::on_steps(const Device& device, std::uint32_t steps, double seconds, bool is_stale) {
  if (!cycle_) return;
  cycle_->steps += steps;
  if (steps > 0 && std::isfinite(seconds)) add_time(steps, seconds);
  if (!is_stale) return;
  is_stale_ = unheard_builds_ == 0;
  close_cycle(device, true);
}

void ListSchedule::add_time(std::uint32_t steps, double seconds) {
  if (cycle_) cycle_->step_seconds = (timed_seconds_ += seconds) / (timed_steps_ += steps);
}

void ListSchedule::close_cycle(const Device& device, bool went_stale) {
  const Cycle cycle = std::exchange(cycle_, std::nullopt).value();
  if (cycle.steps == 0) return;
  forecast_.learn(cycle.tuned.skin, cycle.steps, went_stale);
  // On a shared GPU times say little, and more threads would speed one simulation at the others' cost.
  const bool is_alone = device.sharers() == 1;
  tuner_.on_list_expired(cycle, {.cutoff = cutoff_,
                                 .dimensions = dimensions_,
                                 .capacity = capacity_,
                                 .likely_list_share = 0.75 - 0.7 * idle_share(device, particles_on(device)),
                                 .tunes_skin = !fixed_skin_,
                                 .tries_skins = !fixed_skin_ && is_alone,
                                 .tries_lanes = !fixed_lanes_ && device.is_gpu() && is_alone});
}

}  // namespace perdure::engine
