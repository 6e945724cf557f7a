#include <nlohmann/json.hpp>

#include "tools/run/run_status.hpp"

namespace perdure::engine {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json attempt_json(const RunStatus& status, const PastAttempt& attempt) {
  Json json;
  json["attempt"] = attempt.number;
  json["started"] = attempt.started;
  json["seconds"] = attempt.last_seen - attempt.started;
  json["host"] = attempt.host;
  json["ranks"] = attempt.ranks();
  json["rank"] = or_null(attempt.blamed_rank);
  json["job"] = or_null(attempt.job);
  json["device"] = or_null(attempt.device.name);
  json["uuid"] = or_null(attempt.device.uuid);
  json["driver_version"] = or_null(attempt.device.driver_version);
  json["runtime_version"] = or_null(attempt.device.runtime_version);
  json["free_bytes"] = attempt.device.uuid.empty() ? Json() : Json(attempt.device.free_bytes);
  json["mps"] = attempt.device.mps;
  json["first_step"] = attempt.first_step;
  json["steps_done"] = attempt.steps_done();
  json["steps_lost"] = status.steps_lost_by(attempt);
  json["ending"] = status.ending_of(attempt);
  json["exit"] = or_null(attempt.exit);
  json["message"] = or_null(attempt.message);
  json["kernel"] = or_null(attempt.site.kernel);
  json["simulated"] = attempt.simulated;
  json["shared"] = attempt.shared;
  json["not_reproduced"] = attempt.not_reproduced;
  json["outvoted"] = attempt.outvoted;
  return json;
}

}  // namespace

std::string status_json(const RunStatus& status) {
  Json json;
  json["state"] = status.state;
  json["step"] = status.step;
  json["start_step"] = status.start_step;
  json["total_steps"] = status.total_steps;
  json["checkpoint_step"] = or_null(status.checkpoint_step);
  json["digest"] = or_null(status.digest);
  json["proof"] = or_null(status.history.proof);
  json["attempts"] = status.history.attempts.size();
  json["steps_lost"] = status.steps_lost();
  json["failures"] = Json::array();
  for (const FailureCount& count : status.failures()) {
    json["failures"].push_back({{"host", count.host},
                                {"device", or_null(count.gpu)},
                                {"uuid", or_null(count.uuid)},
                                {"count", count.failures}});
  }
  json["notes"] = status.history.notes;
  json["history"] = Json::array();
  for (const PastAttempt& attempt : status.history.attempts)
    json["history"].push_back(attempt_json(status, attempt));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace perdure::engine
