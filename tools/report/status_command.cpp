#include <algorithm>
#include <cstdio>
#include <span>

#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/given_paths.hpp"
#include "tools/commands/output_guard.hpp"
#include "tools/commands/shell.hpp"
#include "tools/run/run_status.hpp"
#include "tools/sweep/summary.hpp"

namespace perdure::engine {
namespace {

template <class T>
std::span<const T> last_few(const std::vector<T>& all) {
  return std::span(all).last(std::min<std::size_t>(all.size(), 8));
}

std::string attempt_line(const RunStatus& status, const PastAttempt& attempt) {
  std::string line = fmt::format(
      "  {:>3}  {}, steps {} to {} in {}: {}", attempt.number, printable(attempt.place()), attempt.first_step,
      attempt.reached, duration_text(attempt.last_seen - attempt.started), status.ending_of(attempt));
  if (attempt.blamed_rank)
    line += fmt::format(" in rank {} on {}", *attempt.blamed_rank, printable(attempt.host));
  if (attempt.exit) line += fmt::format(", exit {}", *attempt.exit);
  if (const std::int64_t lost = status.steps_lost_by(attempt)) line += fmt::format(", {} steps lost", lost);
  if (attempt.simulated) line += ", simulated";
  if (attempt.shared) line += ", among other points";
  if (attempt.not_reproduced) line += ", not reproduced";
  if (attempt.outvoted) line += ", its results were corrupt";
  return line + "\n";
}

std::string indented(std::string_view message) {
  std::string text;
  for (std::size_t end = 0; end != std::string_view::npos; message.remove_prefix(end + 1)) {
    end = message.find('\n');
    text += "  " + printable(message.substr(0, end), 4000) + "\n";
  }
  return text;
}

std::string failure_lines(const RunStatus& status) {
  std::string text;
  for (const FailureCount& count : status.failures()) {
    const PastAttempt sample{.host = count.host, .device = {count.gpu, count.uuid}};
    text += fmt::format("  {:>3}  {}\n", count.failures, printable(sample.place()));
  }
  if (text.empty()) return text;
  const auto& attempts = status.history.attempts;
  const auto last = std::find_if(attempts.rbegin(), attempts.rend(), [](const PastAttempt& attempt) {
    return !attempt.message.empty() && attempt.ending != Ending::finished &&
           attempt.ending != Ending::stopped;
  });
  if (last != attempts.rend())
    text += fmt::format("last error, in attempt {}\n{}", last->number, indented(last->message));
  return "failures by host and device\n" + text;
}

std::string status_text(const RunStatus& status) {
  const History& history = status.history;
  std::string text = fmt::format("{} at step {} of {}", status.state, status.step, status.total_steps);
  text += status.owner ? fmt::format(", as {}\n", printable(*status.owner)) : "\n";
  if (status.checkpoint_step) {
    text +=
        fmt::format("checkpoint at step {}, digest {}\n", *status.checkpoint_step, printable(status.digest));
  }
  if (!history.proof.empty()) text += printable(history.proof, 4000) + "\n";
  const std::size_t count = history.attempts.size(), shown = last_few(history.attempts).size();
  text += fmt::format("{} attempt{}, {} steps lost{}\n", count, count == 1 ? "" : "s", status.steps_lost(),
                      shown < count ? fmt::format("; the last {} (--json has all)", shown) : "");
  for (const PastAttempt& attempt : last_few(history.attempts)) text += attempt_line(status, attempt);
  text += failure_lines(status);
  if (!history.notes.empty()) text += "notes\n";
  for (const std::string& note : last_few(history.notes)) text += indented(note);
  return text;
}

class Status final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("DIR", directory_, "The directory of a run or a sweep");
    options.flag("--json", json_, "Print JSON, with every attempt of a run or every point of a sweep");
    options.option("--csv", "FILE", csv_, "Write a sweep's parameters, means and standard errors");
    options.flag("--each-replica", each_replica_, "With --csv: keep the replicas apart");
  }

  Exit run() override {
    if (each_replica_ && csv_.empty()) fail(Exit::bad_input, "--each-replica needs --csv");
    if (is_sweep_directory(directory_)) return tell_of_sweep();
    const RunStatus status = read_status(directory_);
    if (!csv_.empty()) fail(Exit::bad_input, "--csv is for a sweep; a run's means are in its averages.csv");
    std::fputs((json_ ? status_json(status) : status_text(status)).c_str(), stdout);
    return Exit::finished;
  }

 private:
  Exit tell_of_sweep() const {
    const SweepStatus status = read_sweep_status(directory_);
    if (!csv_.empty()) {
      const std::string table = sweep_csv(status, each_replica_);
      check_table_path(csv_, "stage,stage_name,replicas,", {}, {directory_});
      write_text(csv_, table);
    }
    std::fputs((json_ ? sweep_json(status) : sweep_table(status)).c_str(), stdout);
    return Exit::finished;
  }

  std::string directory_, csv_;
  bool json_ = false, each_replica_ = false;
};

const Registered<Status> status_command(Topic::running, "status",
                                        "Tell where a run or a sweep stands and what befell it");

}  // namespace
}  // namespace perdure::engine
