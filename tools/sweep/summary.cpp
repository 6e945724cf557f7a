#include "tools/sweep/summary.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

constexpr std::array point_states{"finished", "running", "stopped", "failed", "pending"};
constexpr int errors_shown_max = 5;

std::int64_t count_in_state(const SweepStatus& status, const char* state) {
  return std::ranges::count(status.points, state, &PointStatus::state);
}

std::string failure_of(const PointStatus& point) {
  if (point.state != "failed") return "";
  return "  " + point.ending + (point.exit ? fmt::format(", exit {}", *point.exit) : "");
}

std::string first_errors(const SweepStatus& status) {
  std::string text;
  int count = 0;
  for (const PointStatus& point : status.points) {
    if (point.state != "failed" || point.message.empty() || ++count > errors_shown_max) continue;
    text += fmt::format("{}: {}\n", point.name,
                        printable(point.message.substr(0, point.message.find('\n')), 400));
  }
  if (count > errors_shown_max)
    text += fmt::format("and {} more errors (--json has all)\n", count - errors_shown_max);
  return text.empty() ? text : "\n" + text;
}

std::string totals(const SweepStatus& status) {
  const std::size_t count = status.points.size();
  std::string text = count_of(count, "point") + ":";
  for (const char* state : point_states) {
    if (const std::int64_t some = count_in_state(status, state)) text += fmt::format(" {} {},", some, state);
  }
  text.pop_back();
  double done = 0;
  std::int64_t faults = 0;
  for (const PointStatus& point : status.points) {
    done += point.share_done();
    faults += point.faults;
  }
  return fmt::format("{}; {}% done; {}\n", text, static_cast<int>(100 * done / static_cast<double>(count)),
                     count_of(faults, "fault"));
}

std::string json_text(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_text_or_null(const std::string& text) { return text.empty() ? "null" : json_text(text); }

std::string point_json(const SweepStatus& status, const PointStatus& point) {
  std::string values;
  for (std::size_t i = 0; i < point.values.size(); ++i) {
    const ParameterValue& value = point.values[i];
    values += fmt::format("{}{}: {}", i == 0 ? "" : ", ", json_text(status.parameters[i].key),
                          value.number ? value.text : json_text(value.text));
  }
  return fmt::format(
      R"({{"name": {}, "parameters": {{{}}}, "replica": {}, "seed": {}, "state": "{}", "step": {}, "start_step": {}, )"
      R"("total_steps": {}, "digest": {}, "attempts": {}, "faults": {}, "steps_lost": {}, "ending": {}, "exit": {}, )"
      R"("message": {}}})",
      json_text(point.name), values, point.replica, point.seed, point.state, point.step, point.start_step,
      point.total_steps, json_text_or_null(point.digest), point.attempts, point.faults, point.steps_lost,
      json_text_or_null(point.ending), point.exit ? std::to_string(*point.exit) : "null",
      json_text_or_null(point.message));
}

}  // namespace

const char* state_of_sweep(const SweepStatus& status) {
  if (count_in_state(status, "running") > 0) return "running";
  if (count_in_state(status, "failed") > 0) return "failed";
  return count_in_state(status, "finished") == std::ssize(status.points) ? "finished" : "stopped";
}

std::string sweep_table(const SweepStatus& status) {
  std::size_t name_width = 4, step_width = 4;
  for (const PointStatus& point : status.points) {
    name_width = std::max(name_width, point.name.size());
    step_width = std::max(step_width, fmt::formatted_size("{}", point.step));
  }
  const auto row = [&](auto number, auto name, auto state, auto step, auto done, auto attempts, auto faults) {
    return fmt::format("{:>6}  {:<{}}  {:<8}  {:>{}}  {:>4}  {:>8}  {:>6}", number, name, name_width, state,
                       step, step_width, done, attempts, faults);
  };
  std::string text = row("number", "name", "state", "step", "done", "attempts", "faults") + "\n";
  for (const PointStatus& point : status.points) {
    text +=
        row(&point - status.points.data(), point.name, point.state, point.step,
            fmt::format("{}%", static_cast<int>(100 * point.share_done())), point.attempts, point.faults) +
        failure_of(point) + "\n";
  }
  return text + first_errors(status) + "\n" + totals(status);
}

// A point a line, since a tree of them all would take longer to build than the points take to read.
std::string sweep_json(const SweepStatus& status) {
  std::string counts, points;
  for (const char* state : point_states)
    counts += fmt::format(R"({}"{}": {})", counts.empty() ? "" : ", ", state, count_in_state(status, state));
  for (const PointStatus& point : status.points)
    points += (points.empty() ? "\n    " : ",\n    ") + point_json(status, point);
  return fmt::format("{{\n  \"state\": \"{}\",\n  \"counts\": {{{}}},\n  \"points\": [{}\n  ]\n}}\n",
                     state_of_sweep(status), counts, points);
}

}  // namespace perdure::engine
