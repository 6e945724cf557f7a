#include "physics/step/report_queue.hpp"

#include <bit>

#include "physics/domains/domain.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

void ReportQueue::begin_batch(Device& device, Status* status, const Geometry* geometry,
                              ListSchedule* schedule, Domain* domain, std::int64_t first_step,
                              std::int64_t last_step) {
  *this = {};
  device_ = &device;
  status_ = status;
  geometry_ = geometry;
  schedule_ = schedule;
  domain_ = domain;
  engine::begin_batch(device, status, first_step, static_cast<std::uint32_t>(last_step - first_step),
                      schedule != nullptr, device.last_ticket());
}

void ReportQueue::post(Pending pending) {
  PERDURE_CHECK(size_ < pending_.size());
  pending.ticket = device_->next_ticket();
  pending_[(first_ + size_++) % pending_.size()] = pending;
  series_ += pending.built_with ? 0 : 1;
  steps_ += pending.steps;
  post_report(*device_, status_, geometry_, pending.steps, pending.built_with.has_value());
}

void ReportQueue::add_single_step() {
  schedule_->add_steps(1);
  if (size_ == 0) return schedule_->on_steps(*device_, 1, INFINITY, false);
  ++pending_[(first_ + size_ - 1) % pending_.size()].single_steps;
}

Report ReportQueue::merged(Report own) const {
  if (domain_ == nullptr) return own;
  std::int64_t most[]{own.neighbors_peak, own.is_stale, own.has_fault};
  domain_->ranks().reduce(most, Communicator::Reduction::max);
  // What follows another domain's blow-up must not hide it.
  if (most[2] != 0) domain_->merge(status_);
  return {own.steps,    own.ticks,    static_cast<std::uint32_t>(most[0]),
          most[1] != 0, own.is_small, most[2] != 0};
}

void ReportQueue::hear_one() {
  const Pending pending = pending_[first_++ % pending_.size()];
  --size_;
  series_ -= pending.built_with ? 0 : 1;
  steps_ -= pending.steps;

  const Report report = merged(std::bit_cast<Report>(device_->await_mail(pending.ticket)));
  steps_taken_ += report.steps;
  has_fault_ |= report.has_fault != 0;
  if (schedule_ == nullptr) return;
  schedule_->on_box(report.is_small != 0);
  const double seconds = 1e-9 * Report::nanoseconds_a_tick * std::max(report.ticks, 1U);
  if (pending.built_with) {
    schedule_->on_built(*device_, *pending.built_with, report.neighbors_peak, seconds);
  } else {
    if (domain_ != nullptr) schedule_->on_step_time(seconds);  // which has a report in every step
    schedule_->on_steps(*device_, report.steps, seconds, report.is_stale != 0);
  }
  schedule_->on_steps(*device_, pending.single_steps, INFINITY, false);
}

}  // namespace perdure::engine
