#include <algorithm>
#include <set>

#include "io/text/input_file.hpp"
#include "tools/report/pages.hpp"
#include "tools/report/sweep_means.hpp"
#include "tools/report/sweep_sample.hpp"
#include "tools/report/timeline.hpp"
#include "tools/sweep/summary.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t point_rows_max = 500, parameters_shown_max = 12;
constexpr std::array<const char*, 5> states_by_urgency{"failed", "running", "stopped", "finished", "pending"};

// Those that are listed first where not all can be.
std::size_t urgency_of(const PointStatus* point) {
  const auto place = static_cast<std::size_t>(std::ranges::find(states_by_urgency, point->state) -
                                              states_by_urgency.begin());
  return 2 * place + (point->faults > 0 ? 0 : 1);
}

std::string why_failed(const PointStatus& point) {
  if (point.state != "failed") return "";
  const std::string first_line = point.message.substr(0, point.message.find('\n'));
  return first_line.empty() ? point.ending : point.ending + ": " + name_text(first_line, 200);
}

Html points_section(const SweepSets& sweep) {
  const std::vector<PointStatus>& points = sweep.status.points;
  std::vector<const PointStatus*> chosen;
  for (const PointStatus& point : points) chosen.push_back(&point);
  std::ranges::stable_sort(chosen, {}, urgency_of);
  chosen.resize(std::min(chosen.size(), point_rows_max));
  if (chosen.size() == points.size()) std::ranges::sort(chosen);
  const auto parameters =
      std::span(sweep.varying).first(std::min(sweep.varying.size(), parameters_shown_max));
  Html header("<th>#"), rows;
  for (const std::size_t parameter : parameters)
    header.add("<th>{}", name_text(sweep.status.parameters[parameter].label));
  header.add(
      R"(<th>Replica<th>State<th>Progress<th class="number">Step<th class="number">Attempts<th class="number">Faults<th>)");
  for (const PointStatus* point : chosen) {
    rows.add("<tr><td title=\"{}\">{}", point->name, point - points.data());
    for (const std::size_t parameter : parameters)
      rows.add("<td>{}", name_text(point->values[parameter].text));
    const std::string failure = why_failed(*point);
    rows.add(
        "<td>{}<td>{}<td>{}<td class=\"number\">{}<td class=\"number\">{}<td class=\"number\">{}<td "
        "class=\"{}\">{}\n",
        point->replica, state_badge(point->state), progress_bar(point->share_done()), count_text(point->step),
        point->attempts, point->faults, failure.empty() ? "" : "text", failure);
  }
  const std::string which =
      fmt::format("{} of the {} points, those that need a look first; perdure status lists all.",
                  chosen.size(), count_text(std::ssize(points)));
  return table(header, rows) += remark(chosen.size() < points.size() ? which : "");
}

Html sweep_verdict(const SweepSets& sweep) {
  const std::vector<PointStatus>& points = sweep.status.points;
  const auto count_in = [&](std::string_view state) {
    return std::ranges::count(points, state, &PointStatus::state);
  };
  std::string text = fmt::format("{} of {} finished", count_text(count_in("finished")),
                                 counted(std::ssize(points), "point"));
  for (const std::string_view state : states_by_urgency) {
    if (state != "finished" && count_in(state) > 0)
      text += fmt::format(", {} {}", count_text(count_in(state)), state);
  }
  double done = 0;
  for (const PointStatus& point : points) done += point.share_done() / static_cast<double>(points.size());
  Html verdict("<p class=\"verdict\">{} {}.</p>{}", state_badge(state_of_sweep(sweep.status)), text,
               progress_bar(done));
  const auto failed = std::ranges::find(points, "failed", &PointStatus::state);
  if (failed != points.end())
    verdict.add("<p class=\"alert\"><b>{}</b>\n{}</p>", failed->name, why_failed(*failed));
  return verdict;
}

Html parameter_facts(const SweepSets& sweep) {
  Html facts;
  for (const std::size_t parameter :
       std::span(sweep.varying).first(std::min(sweep.varying.size(), parameters_shown_max))) {
    std::set<std::string_view> values;
    AxisRange range;
    for (const Replicas& set : sweep.sets) {
      values.insert(set[0].values[parameter].text);
      if (const auto number = set[0].values[parameter].number) range.take(*number);
    }
    facts += fact(name_text(sweep.status.parameters[parameter].label), counted(std::ssize(values), "value"),
                  range.empty() ? "" : number_text(range.least) + " to " + number_text(range.most));
  }
  return facts += fact("Replicas", count_text(std::ssize(sweep.sets[0])));
}

// An unreadable point has its message in the table of points.
std::vector<std::optional<RunStatus>> stories_of(const std::vector<PointStatus>& points) {
  std::vector<std::optional<RunStatus>> stories(points.size());
  visit_directories(points.size(), [&](std::size_t i) {
    try {
      if (points[i].attempts > 0) stories[i] = read_brief_status(points[i].directory);
    } catch (const Failure&) {
      stories[i].reset();
    }
  });
  return stories;
}

Html report_points(Page& page, const SweepStatus& status) {
  const SweepSets sweep(status);
  const auto stories = stories_of(status.points);
  std::vector<NamedRun> runs;
  for (std::size_t i = 0; i < stories.size(); ++i) {
    if (stories[i]) runs.push_back({status.points[i].name, &*stories[i]});
  }
  const Timeline timeline(runs);
  const SweepSample sample(page, sweep);
  page.add_section("means", "Means", means_section(page, sweep, sample.units()));
  page.add_section("analysis", "Analysis", sample.analysis_section(page));
  page.add_section("thermo", "Thermo", sample.thermo_section(page));
  page.add_section("states", "Last states", sample.gallery());
  page.add_section("points", "Points", points_section(sweep));
  page.add_section("attempts", "Attempts", timeline.section());
  return Html("<div>{}<dl>{}{}</dl></div>", sweep_verdict(sweep), parameter_facts(sweep), timeline.facts());
}

}  // namespace

Html report_sweep(Page& page, const files::Path& directory) {
  std::optional<SweepStatus> status;
  page.try_reading("the list of points", [&] { status = read_sweep_status(directory); });
  Html summary =
      status ? report_points(page, *status) : Html("<p class=\"verdict\">{}</p>", state_badge("unknown"));
  const files::Path config = sweep_config_path(directory);
  page.try_reading(config.filename().string(), [&] {
    page.add_section("config", "Config", toml_listing(InputFile(config).head(listing_bytes_max + 1)));
  });
  return summary;
}

}  // namespace perdure::engine
