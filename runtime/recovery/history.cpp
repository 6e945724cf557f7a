#include "runtime/recovery/history.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"

namespace perdure::engine {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 12> ending_names = {
    "killed", "finished", "stopped",    "gpu_error", "gpu_unavailable", "hang",
    "crash",  "unstable", "corruption", "mismatch",  "capacity",        "error"};

std::string text(const Json& entry, const char* key) { return entry.value(key, std::string()); }

std::int64_t step(const Json& entry, const char* key = "step") {
  return std::max<std::int64_t>(entry.value(key, std::int64_t{0}), 0);
}

// The next attempt may resume from a checkpoint that the journal missed, or from an older one than the last.
void set_saved_step(PastAttempt& attempt, std::int64_t resumed) {
  const std::int64_t kept = std::max<std::int64_t>(resumed - attempt.first_step, 0);
  const std::int64_t journalled = attempt.saved - attempt.first_step;
  if (kept > journalled) attempt.saved_at = attempt.last_seen;
  if (kept < journalled) {
    const double share = static_cast<double>(kept) / static_cast<double>(journalled);
    attempt.saved_at = attempt.started + share * (attempt.saved_at - attempt.started);
  }
  attempt.saved = attempt.first_step + kept;
  attempt.reached = std::max(attempt.reached, attempt.saved);
}

void begin_attempt(History& history, const Json& entry) {
  PastAttempt attempt;
  attempt.number = static_cast<int>(history.attempts.size()) + 1;
  attempt.started = attempt.saved_at = entry.value("time", 0.0);
  attempt.host = text(entry, "host");
  attempt.job = text(entry, "job");
  attempt.first_step = attempt.reached = attempt.saved = step(entry);
  attempt.final_step = step(entry, "total_steps");
  attempt.separate_buffers = entry.value("separate_buffers", false);
  attempt.neighbor_capacity = entry.value("neighbor_capacity", 0);
  const std::string resumed_digest = text(entry, "digest");
  if (resumed_digest.empty()) history.course.clear();
  if (text(entry, "physics") != history.physics)
    history.course.erase(history.course.upper_bound(attempt.first_step), history.course.end());
  history.carry_over(text(entry, "physics"), resumed_digest.empty());
  history.start_step = step(entry, "start_step");
  history.digest = resumed_digest;
  history.checkpoint_step = resumed_digest.empty() ? std::nullopt : std::optional(attempt.first_step);
  if (!history.attempts.empty()) set_saved_step(history.attempts.back(), attempt.first_step);
  history.attempts.push_back(std::move(attempt));
}

void end_attempt(History& history, const Json& entry) {
  PastAttempt& attempt = history.attempts.back();
  const auto* name = std::find(ending_names.begin(), ending_names.end() - 1, text(entry, "ending"));
  attempt.ending = static_cast<Ending>(name - ending_names.begin());
  if (entry.contains("exit")) attempt.exit = entry.value("exit", 0);
  attempt.message = text(entry, "message");
  if (entry.contains("skin"))
    attempt.tuning = {std::max(entry.value("skin", 0.0), 0.0), entry.value("threads_per_particle", 1)};
  attempt.simulated = entry.value("simulated", false);
  attempt.shared = entry.value("shared", false);
  attempt.site = {step(entry, "first_suspect_step"), step(entry, "last_suspect_step"), text(entry, "kernel"),
                  entry.value("hardware", false), entry.value("maybe_from_mps", false)};
  history.neighbors_needed = std::max(history.neighbors_needed, entry.value("neighbors_needed", 0));
  history.domain_enlargements = std::max(history.domain_enlargements, entry.value("domain_enlargements", 0));
  if (entry.contains("rank")) {
    attempt.blamed_rank = entry.value("rank", 0);
    attempt.host = text(entry, "host");
    attempt.device.name = text(entry, "device");
    attempt.device.uuid = text(entry, "uuid");
  }
  if (attempt.ending == Ending::finished) history.settled = history.attempts.size();
}

void mark_not_reproduced(History& history) {
  for (; history.settled + 1 < history.attempts.size(); ++history.settled) {
    PastAttempt& attempt = history.attempts[history.settled];
    attempt.not_reproduced = is_replayed(attempt.ending);
  }
}

void outvote(History& history, int number) {
  if (number < 1 || number > static_cast<int>(history.attempts.size())) return;
  history.attempts[number - 1].outvoted = true;
  std::erase_if(history.fingerprints, [&](const PastFingerprint& past) { return past.attempt == number; });
  std::erase_if(history.course, [&](const auto& state) { return state.second.attempt == number; });
}

// The latest attempt to reach a step speaks for it.
RecordedState& state_at(History& history, std::int64_t step) {
  RecordedState& state = history.course[step];
  if (const int number = history.attempts.back().number; state.attempt != number) state = {.attempt = number};
  return state;
}

void take_entry(History& history, const Json& entry) {
  const std::string event = text(entry, "event");
  if (event == "start") begin_attempt(history, entry);
  if (history.attempts.empty() || event == "change") return;  // a finished run takes one without an attempt
  PastAttempt& attempt = history.attempts.back();
  attempt.last_seen = std::max(attempt.last_seen, entry.value("time", 0.0));
  attempt.reached = std::max(attempt.reached, step(entry));
  if (event == "device") {
    attempt.device = {text(entry, "name"),
                      text(entry, "uuid"),
                      text(entry, "driver_version"),
                      text(entry, "runtime_version"),
                      entry.value("free_bytes", std::int64_t{0}),
                      entry.value("mps", false)};
  } else if (event == "rank") {
    attempt.places.push_back({entry.value("rank", 0), entry.value("pid", 0), text(entry, "host"),
                              text(entry, "node"), text(entry, "device"), text(entry, "uuid")});
  } else if (event == "stepping") {
    attempt.stepped = true;
  } else if (event == "fingerprint") {
    const std::uint64_t value = std::strtoull(text(entry, "value").c_str(), nullptr, 16);
    history.fingerprints.push_back({step(entry), value, attempt.number});
    state_at(history, step(entry)).fingerprint = value;
  } else if (event == "checkpoint") {
    history.checkpoint_step = attempt.saved = step(entry);
    attempt.saved_at = entry.value("time", attempt.last_seen);
    history.digest = state_at(history, step(entry)).digest = text(entry, "digest");
  } else if (event == "proof") {
    history.proof = text(entry, "message");
  } else if (event == "inject") {
    history.injected.insert(text(entry, "fault"));
  } else if (event == "not_reproduced") {
    mark_not_reproduced(history);
  } else if (event == "outvoted") {
    outvote(history, entry.value("attempt", 0));
  } else if (event == "end") {
    end_attempt(history, entry);
  }
  if (attempt.stepped) {
    history.outputs_step = attempt.reached;
    history.outputs_checkpoint_step = attempt.saved;
    history.outputs_end_in_blow_up = attempt.ending == Ending::unstable;
  }
  if (event == "note" || event == "outvoted") history.notes.push_back(text(entry, "message"));
}

// False if the line is torn or damaged.
bool take_line(History& history, std::string_view line) {
  const Json entry = Json::parse(line, nullptr, false);
  if (!entry.is_object()) return false;
  try {
    take_entry(history, entry);
    return true;
  } catch (const Json::exception&) {
    return false;  // a value of the wrong type
  }
}

// Nearly all lines of a long journal are fingerprints and checkpoints. Of those in a row, only the last
// sound one of each kind says anything more.
History skim(std::string_view journal) {
  History history;
  std::vector<std::string_view> fingerprints, checkpoints;
  const auto take_last = [&](std::vector<std::string_view>& lines) {
    while (!lines.empty() && !take_line(history, lines.back())) lines.pop_back();
    lines.clear();
  };
  for (bool more = true; more;) {
    more = !journal.empty();
    const std::string_view line = journal.substr(0, journal.find('\n'));
    journal.remove_prefix(std::min(line.size() + 1, journal.size()));
    if (line.starts_with(R"({"event":"fingerprint")")) {
      fingerprints.push_back(line);
    } else if (line.starts_with(R"({"event":"checkpoint")")) {
      checkpoints.push_back(line);
    } else {
      take_last(fingerprints);
      take_last(checkpoints);
      if (more) take_line(history, line);
    }
  }
  history.fingerprints.clear();
  history.course.clear();
  return history;
}

}  // namespace

std::string_view name_of(Ending ending) { return ending_names[static_cast<std::size_t>(ending)]; }

std::string PastAttempt::place() const {
  if (ranks() > 1) return fmt::format("{} ranks from {}", ranks(), places[0].host.c_str());
  if (device.name.empty()) return host;
  return fmt::format("{} ({}{}{})", host, device.name, device.uuid.empty() ? "" : ", ", device.uuid);
}

void History::carry_over(const std::string& new_physics, bool fresh) {
  if (new_physics != physics) settled = attempts.size();
  if (new_physics != physics || fresh) fingerprints.clear();
  physics = new_physics;
}

History parse_history(std::istream& journal) {
  History history;
  for (std::string line; std::getline(journal, line);) take_line(history, line);
  return history;
}

History skim_history(const std::string& path) { return skim(files::read(path).value_or("")); }

History read_history(const std::string& path) {
  files::refuse_fifo(path);
  std::ifstream file(path);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return {};
  History history = parse_history(file);
  if (!file.eof()) fail(Exit::io_failed, "cannot read {}: {}", path, std::strerror(errno));
  return history;
}

}  // namespace perdure::engine
