#include "tools/report/sweep_sets.hpp"

#include <algorithm>

#include "runtime/os/failure.hpp"
#include "tools/report/labels.hpp"

namespace perdure::engine {

SweepSets::SweepSets(const SweepStatus& sweep_status) : status(sweep_status) {
  for (const PointStatus& point : status.points) {
    if (point.replica == 0 || sets.empty()) sets.emplace_back(&point, 0);
    sets.back() = {sets.back().data(), sets.back().size() + 1};
  }
  for (std::size_t i = 0; i < status.parameters.size(); ++i) {
    const auto differs = [&](const Replicas& set) {
      return set[0].values[i].text != sets[0][0].values[i].text;
    };
    if (std::ranges::any_of(sets, differs)) varying.push_back(i);
  }
}

std::string SweepSets::label(const PointStatus& point, std::span<const std::size_t> skipped) const {
  std::string text;
  for (const std::size_t i : varying) {
    if (std::ranges::count(skipped, i) > 0) continue;
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name_text(status.parameters[i].label),
                        name_text(point.values[i].text));
  }
  return name_text(text, 200);
}

}  // namespace perdure::engine
