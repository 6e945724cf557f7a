#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "io/text/csv.hpp"
#include "runtime/os/failure.hpp"
#include "tools/sweep/replicas.hpp"
#include "tools/sweep/summary.hpp"

namespace perdure::engine {
namespace {

// In the order in which they first come.
std::vector<std::string> quantities_in(const std::vector<Averages>& all) {
  std::vector<std::string> quantities;
  for (const Averages& averages : all) {
    for (const Average& average : averages) {
      if (std::ranges::find(quantities, average.quantity) == quantities.end())
        quantities.push_back(average.quantity);
    }
  }
  return quantities;
}

// Each row begins with `lead`. Points that have no averages still get one.
std::string rows_of(const std::string& lead, std::span<const Averages> replicas,
                    const std::vector<std::string>& quantities) {
  struct Stage {
    std::string name;
    std::map<std::string_view, std::vector<const Average*>> by_quantity;
  };
  std::map<int, Stage> stages;
  for (const Averages& averages : replicas) {
    for (const Average& average : averages) {
      stages[average.stage].name = average.name;
      stages[average.stage].by_quantity[average.quantity].push_back(&average);
    }
  }
  if (stages.empty()) return lead + ",,0" + std::string(2 * quantities.size() + 1, ',') + "\n";

  std::string text;
  for (const auto& [index, stage] : stages) {
    std::string cells, unconverged;
    std::size_t count = 0;
    for (const std::string& quantity : quantities) {
      const auto found = stage.by_quantity.find(quantity);
      if (found == stage.by_quantity.end()) {
        cells += ",,";
        continue;
      }
      const Average average = over_replicas(found->second);
      cells += csv_number(average.mean) + "," +
               (std::isnan(average.standard_error) ? "" : csv_number(average.standard_error)) + ",";
      if (!average.converged) unconverged += (unconverged.empty() ? "" : " ") + quantity;
      count = std::max(count, found->second.size());
    }
    text += fmt::format("{}{},{},{},{}{}\n", lead, index, csv_text(stage.name), count, cells,
                        csv_text(unconverged));
  }
  return text;
}

}  // namespace

std::string sweep_csv(const SweepStatus& status, bool each_replica) {
  const std::vector<PointStatus>& points = status.points;
  const auto left_out = [](const PointStatus&, const Failure& failure) {
    warn(fmt::format("{}; that point is left out", failure.what()));
  };
  const std::vector<Averages> averages =
      each_replica ? finished_averages(status, left_out) : averages_to_pool(status, left_out);
  const std::vector<std::string> quantities = quantities_in(averages);

  std::string text;
  for (const SweepParameter& parameter : status.parameters) text += csv_text(parameter.key) + ",";
  text += each_replica ? "point,replica,point_seed,state," : "";
  text += "stage,stage_name,replicas,";
  for (const std::string& quantity : quantities)
    text += csv_text(quantity + "_mean") + "," + csv_text(quantity + "_error") + ",";
  text += "unconverged\n";

  for (std::size_t first = 0, end = 0; first < points.size(); first = end) {
    for (end = first + 1; !each_replica && end < points.size() && points[end].replica > 0;) ++end;
    const PointStatus& point = points[first];
    std::string lead;
    for (const ParameterValue& value : point.values)
      lead += (value.number ? value.text : csv_text(value.text)) + ",";
    if (each_replica)
      lead += fmt::format("{},{},{},{},", csv_text(point.name), point.replica, point.seed, point.state);
    text += rows_of(lead, std::span(averages).subspan(first, end - first), quantities);
  }
  return text;
}

}  // namespace perdure::engine
