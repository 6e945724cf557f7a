#include "tools/doctor/finding.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/os/format.hpp"

namespace perdure::engine::doctor {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 3> verdict_names{"ok", "warning", "failed"};

std::string_view name_of(Verdict verdict) { return verdict_names.at(static_cast<std::size_t>(verdict)); }

std::string label_of(const Finding& finding) {
  return finding.gpu ? fmt::format("gpu:{} {}", *finding.gpu, finding.check) : finding.check;
}

Json json_of(const Finding& finding) {
  Json json{{"check", finding.check},
            {"gpu", finding.gpu ? Json(*finding.gpu) : Json()},
            {"verdict", name_of(finding.verdict)},
            {"message", finding.message},
            {"facts", Json::object()}};
  for (const auto& [name, fact] : finding.facts) {
    json["facts"][name] = std::visit([](const auto& value) { return Json(value); }, fact);
  }
  return json;
}

Fact fact_of(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  return value.get<std::string>();
}

// Paths and process names need not be UTF-8.
std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string encode(const Finding& finding) { return line_of(json_of(finding)); }

Finding decode(const std::string& line) {
  const Json json = Json::parse(line);
  const auto verdict = std::ranges::find(verdict_names, json.at("verdict").get<std::string>());
  Finding finding{json.at("check"), static_cast<Verdict>(verdict - verdict_names.begin()),
                  json.at("message")};
  if (!json.at("gpu").is_null()) finding.gpu = json.at("gpu").get<int>();
  for (const auto& fact : json.at("facts").items()) finding.facts[fact.key()] = fact_of(fact.value());
  return finding;
}

Verdict Report::verdict() const {
  Verdict worst = Verdict::ok;
  for (const Finding& finding : findings) worst = std::max(worst, finding.verdict);
  return worst;
}

std::string Report::as_table() const {
  std::string table;
  for (const Finding& finding : findings) {
    table += fmt::format("{:<8} {:<16} {}\n", name_of(finding.verdict), label_of(finding), finding.message);
  }
  return table;
}

std::string Report::as_line() const {
  std::string line = fmt::format("{} rank {}: {}", host, rank.value_or(0), name_of(verdict()));
  for (const Finding& finding : findings) {
    if (finding.verdict == Verdict::ok && finding.check != "device") continue;
    line += fmt::format(" | {}: {}", label_of(finding), finding.message);
  }
  return line + '\n';
}

std::string Report::as_json() const {
  Json json{{"host", host},
            {"local_rank", rank ? Json(*rank) : Json()},
            {"verdict", name_of(verdict())},
            {"checks", Json::array()}};
  for (const Finding& finding : findings) json["checks"].push_back(json_of(finding));
  return line_of(json);
}

}  // namespace perdure::engine::doctor
