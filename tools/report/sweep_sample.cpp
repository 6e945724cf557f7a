#include "tools/report/sweep_sample.hpp"

#include <algorithm>
#include <map>

#include "tools/report/analysis_plots.hpp"
#include "tools/report/last_state.hpp"
#include "tools/report/thermo_plots.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t members_max = 12, pictures_max = 6, overlays_max = 24;

bool has_same_stages(const RunOutline& a, const RunOutline& b) {
  return std::ranges::equal(a.stages, b.stages, [](const PlotInterval& x, const PlotInterval& y) {
    return x.from == y.from && x.to == y.to;
  });
}

using Points = std::vector<const PointStatus*>;

// The points of each set, the furthest first. One that blew up would set the scale for all, so it is shown
// only with others that did.
std::vector<Points> points_worth_showing(const SweepSets& sweep) {
  std::vector<Points> sets;
  for (const bool takes_unstable : {false, true}) {
    for (const Replicas& set : sweep.sets) {
      Points saved;
      for (const PointStatus& point : set) {
        if (!point.digest.empty() && (takes_unstable || point.ending != "unstable")) saved.push_back(&point);
      }
      std::ranges::stable_sort(saved, std::greater(), &PointStatus::step);
      if (!saved.empty()) sets.push_back(std::move(saved));
    }
    if (!sets.empty()) break;
  }
  return spread_out(std::move(sets), members_max);
}

// One parameter goes from dark to light. Of two, one has the colours and one the dashes, if they suffice.
std::vector<Pen> pens_of_sets(const SweepSets& sweep, const std::vector<Points>& sets) {
  const auto places_along = [&](std::size_t parameter) {
    std::map<std::string_view, std::size_t> known;
    std::vector<std::size_t> places;
    for (const Points& set : sets)
      places.push_back(known.emplace(set[0]->values[parameter].text, known.size()).first->second);
    return std::pair(known.size(), places);
  };
  std::vector<Pen> pens;
  if (sweep.varying.size() == 2) {
    const auto [few, many] = std::minmax({places_along(sweep.varying[0]), places_along(sweep.varying[1])});
    const bool suffice =
        few.first <= Pen::dash_patterns && many.first <= distinct_colours.size() && few.second != many.second;
    for (std::size_t i = 0; suffice && i < sets.size(); ++i)
      pens.push_back({distinct_colours[many.second[i]], few.second[i]});
  }
  const bool is_ordered = sweep.varying.size() == 1 && sweep.status.points[0].values[sweep.varying[0]].number;
  while (pens.size() < sets.size())
    pens.push_back(is_ordered ? Pen::in_order(pens.size(), sets.size()) : Pen::distinct(pens.size()));
  return pens;
}

}  // namespace

SweepSample::SweepSample(Page& page, const SweepSets& sweep) : points_(std::ssize(sweep.status.points)) {
  const std::vector<Points> sets = points_worth_showing(sweep);
  const std::vector<Pen> pens = pens_of_sets(sweep, sets);
  std::vector<std::size_t> labelled;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    for (std::size_t i = 0; i < std::min(sets[set].size(), members_max / sets.size()); ++i) {
      const PointStatus& point = *sets[set][i];
      Member member{RunOutline(page, point.directory, point.name + "/"), i == 0 ? sweep.label(point) : "",
                    pens[set]};
      // Replicas share a pen, unless they are all that differs.
      if (sweep.varying.empty()) {
        member.label = fmt::format("replica {}", point.replica);
        member.pen = Pen::distinct(i);
      }
      if (!member.label.empty()) labelled.push_back(members_.size());
      members_.push_back(std::move(member));
    }
  }
  Html pictures;
  for (const std::size_t i : spread_out(labelled, pictures_max)) {
    const auto state = read_last_state(page, members_[i].run, 360);
    if (!state) continue;
    pictures.add(
        "<figure class=\"picture\">{}<figcaption><small>{}<br>step {}</small>{}</figcaption></figure>\n",
        state->image, members_[i].label, count_text(state->step), state->legend);
    members_[0].run.units.dimensions = members_[i].run.units.dimensions;
  }
  if (!pictures.empty()) gallery_.add("<div class=\"gallery\">{}</div>", pictures);
}

Html SweepSample::with_legend(const Html& plots) const {
  if (plots.empty()) return plots;
  Html entries;
  for (const Member& member : members_) {
    if (!member.label.empty()) entries += legend_entry(member.pen, member.label);
  }
  const std::string which =
      std::ssize(members_) == points_
          ? ""
          : fmt::format("{} of the {} points. perdure report takes any point's directory too.",
                        members_.size(), count_text(points_));
  return Html("<div class=\"legend\">{}</div>{}{}", entries, plot_grid(plots), remark(which));
}

Html SweepSample::thermo_section(Page& page) const {
  std::vector<ThermoPlots> logs;
  for (const Member& member : members_) logs.emplace_back(page, member.run, 200);
  const bool share_stages = std::ranges::all_of(
      members_, [&](const Member& member) { return has_same_stages(member.run, members_[0].run); });
  Html plots;
  for (const std::string_view quantity : leading_quantities) {
    if (logs.empty() || quantity == "total_energy") continue;
    Plot plot = logs[0].empty_plot(std::string(quantity), quantity);
    if (!share_stages) plot.intervals.clear();
    bool varies = false;
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const ThinnedSeries* values = logs[i].find(quantity);
      if (values == nullptr) continue;
      values->add_to(plot, "", members_[i].pen);
      varies = varies || !values->is_constant();
    }
    if (!plot.non_finite.empty()) plot.remark = "× marks nan or inf";
    if (varies) plots += draw(plot);
  }
  return with_legend(plots);
}

Html SweepSample::analysis_section(Page& page) const {
  struct Overlay {
    std::string abscissa, quantity;
    Plot plot;
  };
  // Each analysis's first curve comes before any's second.
  std::map<std::tuple<std::size_t, std::string, std::string>, Overlay> overlays;
  for (const Member& member : members_) {
    for (const AnalysisCurves& curves : read_analysis_curves(page, member.run, 200)) {
      for (std::size_t place = 0; place < curves.columns.size(); ++place) {
        const auto& [name, values] = curves.columns[place];
        if (values.range().empty()) continue;
        const Overlay fresh{
            curves.abscissa,
            name,
            {.title = name_text(curves.name) + (name == curves.name ? "" : ": " + name_text(name))}};
        values.add_to(overlays.try_emplace({place, curves.name, name}, fresh).first->second.plot, "",
                      member.pen);
      }
    }
  }
  Html first, others;
  std::size_t count = 0;
  for (auto& [key, overlay] : overlays) {
    if (count++ == overlays_max) break;
    choose_axes(overlay.plot, overlay.abscissa, overlay.quantity, units());
    (std::get<0>(key) == 0 || overlays.size() <= 6 || first.empty() ? first : others) += draw(overlay.plot);
  }
  return with_legend(first) +=
         folded(overlays.size() > overlays_max ? "Some of the other curves" : "The other curves",
                plot_grid(others));
}

}  // namespace perdure::engine
