#pragma once

#include "runtime/recovery/batch_loop.hpp"

namespace perdure::engine {

// Shows the step, the rate and the time left: a bar on a terminal, or lines at growing intervals in a log.
class Progress final : public BatchHook {
 public:
  Progress(std::int64_t start_step, std::int64_t step, std::int64_t final_step, std::size_t particles);
  ~Progress() override;

  void after_outputs(std::int64_t step) override;

 private:
  std::int64_t start_step_, final_step_, first_step_, last_step_;
  double particles_;
  int terminal_width_;  // 0 for a log
  bool is_followed_;    // a program reads the lines, and draws its own bar
  double rate_ = 0;
  Stopwatch age_, since_shown_;
};

}  // namespace perdure::engine
