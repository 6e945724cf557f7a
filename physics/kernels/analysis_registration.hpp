#pragma once

#include "physics/api/analysis_results.hpp"
#include "physics/kernels/read_state.hpp"
#include "physics/kernels/registration.hpp"
#include "physics/loops/analysis_loop.hpp"

// From an analysis kernel's struct to its KernelType.
namespace perdure::engine::registration {

template <class K>
constexpr bool has_analysis_shape() {
  using analyses::Neighbors;
  constexpr bool measures = Measures<K> || Measures<K, Neighbors>;
  constexpr bool first = measures || (MeasuresCluster<K> && !requires { &K::measure; });
  constexpr bool again = MeasuresAgain<K> || MeasuresAgain<K, Neighbors> || !requires { &K::measure_again; };
  constexpr bool names_joins = requires { &K::joins; };
  constexpr bool names_cluster = requires { &K::measure_cluster; };
  constexpr bool clusters = MeasuresCluster<K> ? Joins<K> || !names_joins : !names_cluster && !names_joins;
  constexpr bool concludes = Concludes<K> || !requires { &K::conclude; };
  constexpr bool declares = requires(K kernel, AnalysisResults & results) { kernel.results(results); };
  constexpr bool names_shares = requires { K::needs_shares; };
  constexpr bool shares = !names_shares || requires { ShareUse(K::needs_shares) == K::needs_shares; };
  static_assert(first && again,
                "perdure: an analysis needs `HD void measure(const Subject& p) const`, which may also take a "
                "`const Neighbors&`; measure_again has that form too");
  static_assert(clusters,
                "perdure: clusters need `HD void measure_cluster(const Subject& p, const Cluster& cluster) "
                "const`, and may have `HD bool joins(const Subject& p, const Neighbor& other) const`");
  static_assert(concludes, "perdure: write `HD void conclude(const Sample& sample) const`");
  static_assert(declares, "perdure: an analysis needs `void results(auto& r)`");
  static_assert(shares,
                "perdure: write `static constexpr auto needs_shares = Shares::energy;`, or stress or heat");
  return first && again && clusters && concludes && declares && shares;
}

template <class K>
AnalysisLoops analysis_loops() {
  using analyses::Neighbors;
  AnalysisLoops loops;
  loops.reads_neighbors = Measures<K, Neighbors> || MeasuresAgain<K, Neighbors> || MeasuresCluster<K>;
  if constexpr (requires { K::needs_shares; }) loops.shares = K::needs_shares;
  loops.needs_pressure = requires { requires K::needs_pressure; };
  loops.needs_undamped_motion = requires { requires K::needs_undamped_motion; };
  loops.integrates_forces = requires { requires K::integrates_forces; };
  loops.follows_motion = requires { requires K::follows_motion; };
  loops.default_cutoff = default_cutoff_of<K>();
  if constexpr (requires(const K k) { k.default_nearest(); }) {
    loops.default_nearest = [](const void* kernel) -> int {
      return static_cast<const K*>(kernel)->default_nearest();
    };
  }
  loops.declare = [](void* kernel, AnalysisResults& results) { static_cast<K*>(kernel)->results(results); };
  if constexpr (Measures<K> || Measures<K, Neighbors>)
    loops.measure = launch_analysis<K, AnalysisHook::measure>;
  if constexpr (MeasuresAgain<K> || MeasuresAgain<K, Neighbors>)
    loops.measure_again = launch_analysis<K, AnalysisHook::measure_again>;
  if constexpr (MeasuresCluster<K>) {
    loops.join = launch_analysis<K, AnalysisHook::joins>;
    loops.measure_cluster = launch_analysis<K, AnalysisHook::measure_cluster>;
  }
  if constexpr (Concludes<K>) loops.conclude = launch_conclusion<K>;
  return loops;
}

template <class K>
bool register_analysis(const char* source_file, const char* source_hash) {
  KernelType type = new_type<K>(Family::analysis, source_file, source_hash);
  if constexpr (has_valid_shape<K, Family::analysis>() && has_analysis_shape<K>()) {
    add_common<K>(type);
    add_read_state<K>(type);
    type.loops = std::make_shared<const AnalysisLoops>(analysis_loops<K>());
  }
  return register_kernel(std::move(type));
}

}  // namespace perdure::engine::registration
