#include "runtime/recovery/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>

#include "runtime/os/console.hpp"

namespace perdure::engine {
namespace {

int terminal_width() {
  // Open MPI gives its ranks a terminal, wherever its own output goes.
  if (std::getenv("OMPI_COMM_WORLD_RANK") != nullptr) return 0;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

// On a narrow terminal the bar shrinks first, since the text ends in the time left.
void draw_bar(double share, std::string_view text, int width) {
  const int length = static_cast<int>(text.size());
  const int cells = std::min(20, width - length - 3);
  FixedText line;
  if (cells > 0) line.add("[%-*.*s] ", cells, static_cast<int>(cells * share), "####################");
  redraw(line.add("%.*s", std::min(length, width), text.data()).view());
}

}  // namespace

Progress::Progress(std::int64_t start_step, std::int64_t step, std::int64_t final_step, std::size_t particles)
    : start_step_(start_step),
      final_step_(final_step),
      first_step_(step),
      last_step_(step),
      particles_(static_cast<double>(particles)),
      terminal_width_(terminal_width()),
      is_followed_(std::getenv("PERDURE_FOLLOWED") != nullptr) {}

Progress::~Progress() { redraw(""); }

void Progress::after_outputs(std::int64_t step) {
  const bool on_terminal = terminal_width_ > 0;
  const double interval = on_terminal || is_followed_ ? 0.2 : std::clamp(age_.seconds() / 2, 2.0, 300.0);
  const double elapsed = since_shown_.seconds();
  if (elapsed < interval && step != final_step_) return;
  const double recent = static_cast<double>(step - last_step_) / std::max(elapsed, 1e-9);
  rate_ = on_terminal && rate_ > 0 ? 0.9 * rate_ + 0.1 * recent : recent;
  // The last interval may hold few steps and a checkpoint.
  if (step == final_step_) rate_ = static_cast<double>(step - first_step_) / age_.seconds();
  last_step_ = step;
  since_shown_.restart();

  const double share =
      static_cast<double>(step - start_step_) / static_cast<double>(final_step_ - start_step_);
  FixedText line;
  line.add("step %" PRId64 " of %" PRId64 " (%d%%), ", step, final_step_, static_cast<int>(100 * share));
  line.add("%.*f steps/s, ", rate_ < 100 ? 2 : 0, rate_);
  if (!on_terminal) line.add("%.1f M particle-steps/s, ", rate_ * particles_ / 1e6);
  line.add_duration(static_cast<double>(final_step_ - step) / rate_).add(" left");
  if (on_terminal) {
    draw_bar(share, line.view(), terminal_width_ - 1);
  } else {
    say(line.view());
  }
}

}  // namespace perdure::engine
