#include "physics/neighbors/size_classes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "physics/neighbors/crowding.hpp"

namespace perdure::engine {
namespace {

// Takes the types away one by one, each time the rarer one of the pair with the longest cutoff left.
struct Ranking {
  std::vector<std::uint32_t> rank_of_type;
  std::vector<std::uint32_t> cuts;  // the ranks from which the cutoffs are much shorter than before

  Ranking(const std::vector<std::uint32_t>& populations, const std::vector<float>& cutoffs) {
    const auto types = static_cast<std::uint32_t>(populations.size());
    std::vector<std::uint32_t> pairs(cutoffs.size());
    std::iota(pairs.begin(), pairs.end(), 0);
    std::ranges::stable_sort(pairs, std::greater(), [&](std::uint32_t pair) { return cutoffs[pair]; });

    rank_of_type.assign(types, types);
    std::uint32_t next = 0;
    float longest = cutoffs[pairs.front()];
    for (const std::uint32_t pair : pairs) {
      const std::uint32_t a = pair / types, b = pair % types;
      if (rank_of_type[a] < types || rank_of_type[b] < types) continue;
      if (cutoffs[pair] < 0.85f * longest) {
        cuts.push_back(next);
        longest = cutoffs[pair];
      }
      rank_of_type[populations[a] < populations[b] ? a : b] = next++;
    }
  }
};

// In entries of the list, for each particle. Each class costs a search, and the last is the cheapest to list.
double cost_of(const SizeClasses& classes, const ClassCutoffs& cutoffs, double density) {
  const double particles = std::accumulate(classes.populations.begin(), classes.populations.end(), 0.);
  double cost = 6 + 6. * classes.size();
  for (std::uint32_t own = 0; own < classes.size(); ++own) {
    const double weight = (own + 1 < classes.size() ? 1.5 : 1) * classes.populations[own] / particles;
    cost += weight * classes.neighbors(own, cutoffs, 0, 1.5 * density);
  }
  return cost;
}

}  // namespace

SizeClasses::SizeClasses(const SystemView& system, const TypeCutoffs& cutoff, double density)
    : of_type(system.type_names().size()), dimensions(system.box.dimensions) {
  const auto types = static_cast<std::uint32_t>(of_type.size());
  std::vector<std::uint32_t> type_populations(types);
  for (const std::uint32_t type : system.types) ++type_populations[type];
  std::vector<float> matrix;
  for (std::uint32_t pair = 0; pair < types * types; ++pair)
    matrix.push_back(static_cast<float>(cutoff(pair / types, pair % types)));
  const Ranking ranking(type_populations, matrix);

  // Makes the classes that begin at these ranks, and returns their cost.
  const auto divide_at = [&](const std::vector<std::uint32_t>& cuts) {
    populations.assign(cuts.size() + 1, 0);
    for (std::uint32_t type = 0; type < types; ++type) {
      of_type[type] = static_cast<std::uint32_t>(
          std::ranges::count_if(cuts, [&](std::uint32_t cut) { return cut <= ranking.rank_of_type[type]; }));
      populations[of_type[type]] += type_populations[type];
    }
    return cost_of(*this, cutoffs([&](std::uint32_t a, std::uint32_t b) { return matrix[a * types + b]; }),
                   density);
  };

  std::vector<std::uint32_t> chosen;
  for (std::uint32_t round = 1; round < CellsByClass::classes_max; ++round) {
    std::vector<std::uint32_t> best = chosen, trial = chosen;
    double least = 0.75 * divide_at(chosen);
    trial.emplace_back();
    for (const std::uint32_t cut : ranking.cuts) {
      trial.back() = cut;
      if (const double cost = divide_at(trial); cost < least) std::tie(least, best) = std::tie(cost, trial);
    }
    if (std::exchange(chosen, best) == best) break;
  }
  divide_at(chosen);
}

double SizeClasses::neighbors(std::uint32_t own, const ClassCutoffs& cutoffs, double skin,
                              double density) const {
  const double particles = std::accumulate(populations.begin(), populations.end(), 0.);
  double count = 0;
  for (std::uint32_t other = 0; other < size(); ++other) {
    if (const double cutoff = cutoffs.of[own][other]; cutoff > 0)
      count +=
          populations[other] * std::min(density * ball_volume(cutoff + skin, dimensions) / particles, 1.);
  }
  return count;
}

double SizeClasses::excess_of_clusters(const SystemView& system, std::uint32_t own,
                                       const ClassCutoffs& cutoffs, double skin) const {
  double excess = 0;
  for (std::uint32_t other = 0; other + 1 < size(); ++other) {
    if (cutoffs.of[own][other] == 0) continue;
    std::vector<Vector3<std::uint64_t>> members;
    for (std::size_t i = 0; i < system.size(); ++i) {
      if (of_type[system.types[i]] == other) members.push_back(system.fractions[i]);
    }
    const double radius = cutoffs.of[own][other] + skin;
    const double mean = populations[other] * ball_volume(radius, dimensions) / system.box.volume();
    excess += crowding(system.box, members, radius) - mean;
  }
  return excess;
}

double shortest_of(const ClassCutoffs& cutoffs) {
  float shortest = 0;
  for (const auto& row : cutoffs.of) {
    for (const float cutoff : row)
      shortest = shortest == 0 || (cutoff > 0 && cutoff < shortest) ? cutoff : shortest;
  }
  return shortest;
}

}  // namespace perdure::engine
