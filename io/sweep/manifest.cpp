#include "io/sweep/manifest.hpp"

#include <nlohmann/json.hpp>

#include "io/text/words.hpp"
#include "runtime/os/directory_lock.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr int manifest_format = 1;

files::Path manifest_path(const files::Path& directory) { return directory / "sweep.json"; }

// A point a line.
std::string manifest_text(const Manifest& manifest) {
  nlohmann::json parameters = nlohmann::json::array();
  for (const SweepParameter& parameter : manifest.parameters)
    parameters.push_back({{"key", parameter.key}, {"label", parameter.label}});
  std::string text = fmt::format(
      R"({{"format":{},"old_defaults":{},"overrides":{},"parameters":{},"points":[)", manifest_format,
      manifest.has_old_defaults,
      nlohmann::json(manifest.overrides.value_or(std::vector<std::string>())).dump(), parameters.dump());
  for (const ListedPoint& point : manifest.points) {
    std::string values;
    for (const ParameterValue& value : point.values)
      values += (values.empty() ? "" : ",") + (value.number ? value.text : nlohmann::json(value.text).dump());
    text += fmt::format(
        R"({}{{"name":"{}","values":[{}],"replica":{},"seed":{},"start_step":{},"total_steps":{}}})",
        &point == manifest.points.data() ? "\n" : ",\n", point.name, values, point.replica, point.seed,
        point.start_step, point.total_steps);
  }
  return text + "\n]}\n";
}

ParameterValue parameter_value(const nlohmann::json& value) {
  if (!value.is_number()) return {value.get<std::string>()};
  return {value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump(),
          value.get<double>()};
}

// Nothing if the entry is not one that publish_manifest writes.
std::optional<ListedPoint> listed_point(const nlohmann::json& entry, std::size_t parameters) {
  ListedPoint point{entry.at("name"),       {}, entry.at("replica"), entry.at("seed"), entry.at("start_step"),
                    entry.at("total_steps")};
  for (const nlohmann::json& value : entry.at("values")) point.values.push_back(parameter_value(value));
  const bool is_inside = !point.name.empty() && point.name.front() != '.' && point.name.size() <= 200 &&
                         point.name.find('/') == std::string::npos && printable(point.name) == point.name;
  const bool has_steps = point.start_step >= 0 && point.start_step <= point.total_steps;
  if (!is_inside || !has_steps || point.values.size() != parameters) return std::nullopt;
  return point;
}

}  // namespace

bool is_sweep_directory(const files::Path& directory) {
  std::error_code unknown;
  return std::filesystem::is_regular_file(manifest_path(directory), unknown);
}

files::Path sweep_config_path(const files::Path& directory) { return directory / "sweep.toml"; }

Manifest read_manifest(const files::Path& directory) {
  const auto refuse = [&](std::string_view why) {
    fail(Exit::bad_input, "{} is damaged: {}. \"perdure sweep\" writes it again",
         manifest_path(directory).string(), printable(why));
  };
  if (!is_sweep_directory(directory)) fail(Exit::bad_input, "{} is no sweep's directory", directory.string());
  Manifest manifest;
  try {
    const auto json = nlohmann::json::parse(files::read(manifest_path(directory)).value_or(""));
    if (json.at("format").get<int>() != manifest_format) {
      fail(Exit::bad_input, "{} has format {}, which needs a later Perdure",
           manifest_path(directory).string(), json.at("format").dump());
    }
    manifest.has_old_defaults = json.value("old_defaults", true);
    if (json.contains("overrides")) manifest.overrides = json.at("overrides").get<std::vector<std::string>>();
    for (const auto& entry : json.at("parameters"))
      manifest.parameters.push_back({entry.at("key"), entry.at("label")});
    for (const auto& entry : json.at("points")) {
      std::optional<ListedPoint> point = listed_point(entry, manifest.parameters.size());
      if (!point) refuse(fmt::format("point {} makes no sense", manifest.points.size()));
      manifest.points.push_back(std::move(*point));
    }
  } catch (const nlohmann::json::exception& error) {
    refuse(error.what());
  }
  if (manifest.points.empty()) refuse("it lists no point");
  return manifest;
}

void publish_manifest(const files::Path& directory, const Manifest& manifest, const std::string& config) {
  const std::string text = manifest_text(manifest);
  const auto is_current = [&] {
    return files::read(manifest_path(directory)) == text &&
           files::read(sweep_config_path(directory)) == config;
  };
  if (is_current()) return;
  const DirectoryLock lock(directory, std::chrono::minutes(1));
  if (is_current()) return;
  files::publish(sweep_config_path(directory), config);
  files::publish(manifest_path(directory), text);
}

}  // namespace perdure::engine
