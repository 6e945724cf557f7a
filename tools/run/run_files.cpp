#include "tools/run/run_files.hpp"

#include <algorithm>

namespace perdure::engine {
namespace {

constexpr double assumed_bytes_per_second = 50e6;  // until a checkpoint has been timed

}  // namespace

RunFiles::RunFiles(const Config& config, const PlannedSimulation& planned, RunStore& store, Texts texts,
                   Journal& journal)
    : simulation_(*planned.simulation),
      store_(store),
      start_step_(config.model.start_step),
      thermo_every_(config.thermo.every),
      frames_(config.trajectory.schedule),
      checkpoint_seconds_(static_cast<double>(planned.checkpoint_bytes) / assumed_bytes_per_second) {
  store_.begin(simulation_.thermo_columns(), std::move(texts),
               [this, &journal](std::int64_t step, const std::string& digest) {
                 checkpoint_seconds_ = since_capture_.seconds();
                 last_digest_ = digest;
                 journal.add(JournalEntry("checkpoint").number("step", step).text("digest", digest));
               });
}

bool RunFiles::is_due(std::int64_t step, std::int64_t every) const {
  return is_multiple(step, every) || (every > 0 && step == start_step_);
}

std::int64_t RunFiles::next_due(std::int64_t step) const {
  return std::min(next_multiple(step, thermo_every_), frames_.next_after(step));
}

void RunFiles::write(std::int64_t step, bool checkpoint) {
  store_.check();
  if (is_due(step, thermo_every_)) store_.add_row(step, simulation_.thermo());
  const bool frame = frames_.has(step);
  if (!frame && !checkpoint) return;
  store_.wait();
  since_capture_.restart();
  store_.submit(simulation_.capture(checkpoint), simulation_.time(),
                {.frame = frame, .checkpoint = checkpoint});
}

}  // namespace perdure::engine
