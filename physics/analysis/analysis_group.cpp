#include "physics/analysis/analysis_group.hpp"

#include <algorithm>

#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

AnalysisGroup::AnalysisGroup(Analysis::Plan& plan) : places_(plan.system.size(), Members::outside) {
  constexpr std::size_t split_by_default_max = 8;
  const SystemView& system = plan.system;
  const Group group = group_of(plan.settings.find("group"), system);
  const std::vector<std::string> type_names = system.type_names();
  std::vector<std::uint32_t> counts(type_names.size());
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index)
    counts[system.types[id_index]] += group.contains(system.types[id_index], id_index) ? 1 : 0;

  std::vector<std::uint32_t> starts{0}, next_place(counts.size());
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] == 0) continue;
    names_.push_back(type_names[type]);
    next_place[type] = starts.back();
    starts.push_back(starts.back() + counts[type]);
  }
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
    if (group.contains(system.types[id_index], id_index))
      places_[id_index] = next_place[system.types[id_index]]++;
  }

  if (!plan.settings.boolean_or("by_type", names_.size() <= split_by_default_max)) {
    starts = {0, starts.back()};
  } else if (names_.size() > Members::species_max) {
    plan.settings.at("by_type").refuse(
        fmt::format("at most {} types can be told apart, and there are {}; choose some with `group`",
                    Members::species_max, names_.size()));
  }
  members_.species = static_cast<std::uint32_t>(starts.size() - 1);
  std::ranges::copy(starts, members_.starts);

  plan.define_group(group);
  plan.define("by_type", is_split() ? "true" : "false");
  plan.constant(members_.places, places_);
}

void AnalysisGroup::add_curves(AnalysisTable& table, const std::string& curve) const {
  table.columns.push_back(curve);
  if (!is_split()) return;
  for (const std::string& name : names_) table.columns.push_back(fmt::format("{}_{}", curve, name));
}

void AnalysisGroup::add_pair_curves(AnalysisTable& table, const std::string& curve) const {
  table.columns.push_back(curve);
  if (!is_split()) return;
  for_pairs([&](std::uint32_t a, std::uint32_t b) {
    table.columns.push_back(fmt::format("{}_{}_{}", curve, names_[a], names_[b]));
  });
}

}  // namespace perdure::engine
