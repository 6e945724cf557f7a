#pragma once

#include <array>

#include "physics/loops/progress_loops.hpp"
#include "physics/neighbors/list_schedule.hpp"

namespace perdure::engine {

class Domain;

// The reports that the host has asked the device for, and has yet to hear. It passes each on to the schedule
// of the neighbour list.
class ReportQueue {
 public:
  // `schedule` is null if the stage has no list. With a domain, each report is that of the whole system.
  void begin_batch(Device& device, Status* status, const Geometry* geometry, ListSchedule* schedule,
                   Domain* domain, std::int64_t first_step, std::int64_t last_step);

  // After a series of so many steps. With none, it only asks whether the list is stale.
  void post_steps(std::uint32_t steps) { post({.steps = steps}); }
  void post_build(const Tuned& built_with) { post({.built_with = built_with}); }

  // A step outside any series, which counts towards the life of the list.
  void add_single_step();

  // Of the reports not yet heard.
  std::uint32_t size() const { return size_; }
  std::uint32_t series() const { return series_; }
  std::uint32_t steps() const { return steps_; }

  // Waits for the oldest.
  void hear_one();
  void hear_all() {
    while (size_ > 0) hear_one();
  }

  // In this batch, as far as heard.
  std::uint32_t steps_taken() const { return steps_taken_; }
  bool has_fault() const { return has_fault_; }

 private:
  struct Pending {
    std::uint32_t ticket = 0, steps = 0;
    std::optional<Tuned> built_with;
    std::uint32_t single_steps = 0;  // that follow it
  };
  void post(Pending pending);
  Report merged(Report own) const;

  Device* device_ = nullptr;
  Status* status_ = nullptr;
  const Geometry* geometry_ = nullptr;
  ListSchedule* schedule_ = nullptr;
  Domain* domain_ = nullptr;
  std::array<Pending, Mailbox::slots> pending_;
  std::uint32_t first_ = 0, size_ = 0, series_ = 0, steps_ = 0, steps_taken_ = 0;
  bool has_fault_ = false;
};

}  // namespace perdure::engine
