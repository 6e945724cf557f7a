#include "tools/report/sweep_means.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/report/thermo_plots.hpp"
#include "tools/sweep/replicas.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t mean_stages_max = 3, abscissas_max = 3, quantities_max = 8, series_max = 7,
                      dots_max = 200;

// A set's mean, or a replica's where nothing else varies.
struct Mean {
  const PointStatus* point;
  Average average;
};

struct StageMeans {
  std::string name;
  std::map<std::pair<std::size_t, std::string>, std::vector<Mean>> by_quantity;  // the leading ones first
};

std::vector<Averages> averages_to_plot(Page& page, const SweepStatus& status) {
  std::vector<Averages> all(status.points.size());
  try {
    all = averages_to_pool(status, [&](const PointStatus& point, const Failure&) {
      page.try_reading(point.name + "/" + averages_file_name, [] { throw; });
    });
  } catch (const Failure& unlike) {
    page.note(unlike.what());
  }
  for (Averages& averages : all) {
    std::erase_if(averages, [](const Average& average) {
      return is_thermo_detail(average.quantity) || average.quantity == "conserved_energy" ||
             average.quantity == "total_energy";
    });
  }
  return all;
}

std::map<int, StageMeans> means_by_stage(Page& page, const SweepSets& sweep) {
  const std::vector<PointStatus>& points = sweep.status.points;
  const std::vector<Averages> averages = averages_to_plot(page, sweep.status);
  std::vector<Replicas> sets = sweep.sets;
  if (sweep.varying.empty()) {
    sets.clear();
    for (const PointStatus& point : points) sets.emplace_back(&point, 1);
  }
  std::map<int, StageMeans> stages;
  for (const Replicas& set : sets) {
    std::map<std::pair<int, std::string>, std::vector<const Average*>> alike;
    for (const PointStatus& point : set) {
      for (const Average& average : averages[&point - points.data()])
        alike[{average.stage, average.quantity}].push_back(&average);
    }
    for (const auto& [key, replicas] : alike) {
      StageMeans& stage = stages[key.first];
      stage.name = replicas[0]->name;
      stage.by_quantity[{thermo_order(key.second), key.second}].push_back(
          {set.data(), over_replicas(replicas)});
    }
  }
  return stages;
}

// A parameter as the x of a plot, or the replica's number.
class Abscissa {
 public:
  Abscissa(const SweepSets& sweep, std::optional<std::size_t> parameter)
      : sweep_(sweep), parameter_(parameter) {
    if (!parameter) return;
    std::vector<double> numbers;
    for (const Replicas& set : sweep.sets) {
      const ParameterValue& value = set[0].values[*parameter];
      if (!places_.emplace(value.text, names_.size()).second) continue;
      names_.push_back(value.text);
      if (value.number) numbers.push_back(*value.number);
    }
    if (numbers.size() == names_.size()) names_.clear();
    std::ranges::sort(numbers);
    // Values that crowd at the low end of a linear axis were meant for a logarithmic one.
    is_logarithmic_ = numbers.size() > 2 && numbers[0] > 0 && numbers.back() >= 20 * numbers[0] &&
                      numbers[(numbers.size() - 1) / 2] < numbers.back() / 4;
    for (const std::size_t other : sweep.varying) {
      if (decides(other)) in_step_.push_back(other);
    }
  }

  std::size_t size() const { return places_.size(); }
  const std::vector<std::size_t>& in_step() const { return in_step_; }  // itself, and those that move with it

  Html plot(const std::string& quantity, const std::vector<Mean>& means, const UnitNames& units) const {
    Plot plot{.title = name_text(quantity),
              .unit = units.of(quantity),
              .x_label = parameter_ ? units.label(sweep_.status.parameters[*parameter_].label) : "replica",
              .x_kind = !parameter_       ? Axis::Kind::steps
                        : is_logarithmic_ ? Axis::Kind::logarithmic
                                          : Axis::Kind::linear,
              .x_names = names_};
    std::vector<Curve> curves = series_of(means);
    const std::size_t count = curves.size();
    bool is_cut = count > series_max;
    plot.curves = spread_out(std::move(curves), series_max);
    for (std::size_t i = 0; i < plot.curves.size(); ++i) {
      Curve& curve = plot.curves[i];
      curve.pen = Pen::distinct(i);
      is_cut = is_cut || curve.points.size() > dots_max;
      curve.points = spread_out(std::move(curve.points), dots_max);
    }
    const auto guesses =
        std::ranges::count(means, false, [](const Mean& mean) { return mean.average.converged; });
    if (guesses > 0)
      plot.remark = fmt::format("{} of {} errors have not converged. ", count_text(guesses),
                                count_text(std::ssize(means)));
    if (is_cut) plot.remark += "An even selection; perdure status --csv gives all.";
    return draw(plot);
  }

 private:
  bool decides(std::size_t other) const {
    std::map<std::string_view, std::string_view> partner;
    return std::ranges::all_of(sweep_.sets, [&](const Replicas& set) {
      const std::string& text = set[0].values[other].text;
      return partner.emplace(set[0].values[*parameter_].text, text).first->second == text;
    });
  }

  double x_of(const PointStatus& point) const {
    if (!parameter_) return static_cast<double>(point.replica);
    const ParameterValue& value = point.values[*parameter_];
    return names_.empty() ? *value.number : static_cast<double>(places_.at(value.text));
  }

  // One for each choice of the other parameters.
  std::vector<Curve> series_of(const std::vector<Mean>& means) const {
    const Curve::Style style = parameter_ && names_.empty() ? Curve::Style::joined_dots : Curve::Style::dots;
    std::vector<Curve> curves;
    std::map<std::vector<std::string_view>, std::size_t> curve_of;
    for (const auto& [point, average] : means) {
      std::vector<std::string_view> others;
      for (const std::size_t other : sweep_.varying) {
        if (std::ranges::count(in_step_, other) == 0) others.push_back(point->values[other].text);
      }
      const auto [known, is_new] = curve_of.emplace(std::move(others), curves.size());
      if (is_new) curves.push_back({sweep_.label(*point, in_step_), {}, {}, style});
      curves[known->second].points.push_back({x_of(*point), average.mean, average.standard_error});
    }
    for (Curve& curve : curves) std::ranges::sort(curve.points, {}, &PlotPoint::x);
    return curves;
  }

  const SweepSets& sweep_;
  std::optional<std::size_t> parameter_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::string> names_;  // if the values are not all numbers
  std::vector<std::size_t> in_step_;
  bool is_logarithmic_ = false;
};

// Those with most values first, and one of each group that moves in step.
std::vector<Abscissa> abscissas_of(const SweepSets& sweep) {
  if (sweep.varying.empty()) return {Abscissa(sweep, std::nullopt)};
  std::multimap<std::size_t, Abscissa, std::greater<>> by_size;
  std::vector<std::size_t> covered;
  for (const std::size_t parameter : sweep.varying) {
    if (std::ranges::count(covered, parameter) > 0) continue;
    const Abscissa abscissa(sweep, parameter);
    covered.insert(covered.end(), abscissa.in_step().begin(), abscissa.in_step().end());
    by_size.emplace(abscissa.size(), abscissa);
  }
  std::vector<Abscissa> chosen;
  for (const auto& [size, abscissa] : by_size) {
    if (chosen.size() < abscissas_max) chosen.push_back(abscissa);
  }
  return chosen;
}

// As the volume is where only the density is swept: it is given, not measured.
bool is_fixed(const std::vector<Mean>& means) {
  return std::ranges::all_of(means, [](const Mean& mean) {
    return mean.average.standard_error <= 1e-12 * std::abs(mean.average.mean);
  });
}

}  // namespace

Html means_section(Page& page, const SweepSets& sweep, const UnitNames& units) {
  const std::map<int, StageMeans> stages = means_by_stage(page, sweep);
  const std::vector<Abscissa> abscissas = abscissas_of(sweep);
  Html section;
  std::size_t shown = 0;
  for (auto stage = stages.rbegin(); stage != stages.rend() && shown < mean_stages_max; ++stage) {
    Html grids;
    for (const Abscissa& abscissa : abscissas) {
      Html plots;
      std::size_t count = 0;
      for (const auto& [key, means] : stage->second.by_quantity) {
        if ((key.second != "volume" || !is_fixed(means)) && count++ < quantities_max)
          plots += abscissa.plot(key.second, means, units);
      }
      grids += plot_grid(plots);
    }
    const std::string label = "Over " + stage_label(stage->first, stage->second.name);
    section += shown++ == 0 ? Html("<h3>{}</h3>{}", label, grids) : folded(label, grids);
  }
  if (section.empty()) return section;
  return section += remark("From the finished points. A bar reaches one standard error to each side.");
}

}  // namespace perdure::engine
