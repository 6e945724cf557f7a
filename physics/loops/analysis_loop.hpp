#pragma once

#include "physics/loops/analysis_job.hpp"
#include "runtime/device/for_each.hpp"

// The loops that call the hooks of an analysis kernel.
namespace perdure::engine {

enum class AnalysisHook { measure, measure_again, joins, measure_cluster };

template <class K, class... Arguments>
concept Measures = requires(const K kernel, const analyses::Subject& subject, const Arguments&... more) {
  kernel.measure(subject, more...);
};
template <class K, class... Arguments>
concept MeasuresAgain = requires(const K kernel, const analyses::Subject& subject, const Arguments&... more) {
  kernel.measure_again(subject, more...);
};
template <class K>
concept Joins = requires(const K kernel, const analyses::Subject& subject, const analyses::Neighbor& other) {
  bool{kernel.joins(subject, other)};
};
template <class K>
concept MeasuresCluster = requires(const K kernel, const analyses::Subject& subject,
                                   const analyses::Cluster& cluster) {
  kernel.measure_cluster(subject, cluster);
};
template <class K>
concept Concludes = requires(const K kernel, const analyses::Sample& sample) {
  kernel.conclude(sample);
};

template <class K, AnalysisHook hook>
struct AnalysisPass {
  AnalysisJob job;

  HD void operator()(std::uint32_t thread) const {
    const Scene& scene = job.scene;
    const std::uint32_t slot = job.is_backwards ? scene.particles.count - 1 - thread : thread;
    if (!job.group.contains(scene.particles, slot)) return;
    if (job.needs_mass && scene.particles.velocities[slot].mass == 0) return;
    const K& kernel = *static_cast<const K*>(job.kernel);
    const analyses::Subject subject(scene, slot);

    if constexpr (hook == AnalysisHook::joins) {
      join(kernel, subject, slot);
    } else if constexpr (hook == AnalysisHook::measure_cluster) {
      const std::uint32_t root = job.forest.roots[subject.rank()];
      kernel.measure_cluster(subject,
                             analyses::Cluster{job.forest.ids[root], static_cast<int>(job.forest.sizes[root]),
                                               root == subject.rank()});
    } else if constexpr (hook == AnalysisHook::measure_again && MeasuresAgain<K>) {
      kernel.measure_again(subject);
    } else if constexpr (hook == AnalysisHook::measure_again) {
      kernel.measure_again(subject, analyses::Neighbors(scene, slot));
    } else if constexpr (Measures<K>) {
      kernel.measure(subject);
    } else {
      kernel.measure(subject, analyses::Neighbors(scene, slot));
    }
  }

  HD static bool joins([[maybe_unused]] const K& kernel, [[maybe_unused]] const analyses::Subject& subject,
                       [[maybe_unused]] const analyses::Neighbor& other) {
    if constexpr (Joins<K>)
      return kernel.joins(subject, other);
    else
      return true;
  }

  HD void join(const K& kernel, const analyses::Subject& subject, std::uint32_t slot) const {
    const Scene& scene = job.scene;
    scene.search.for_each_neighbor(scene.particles, slot, scene.search.reach_of(slot),
                                   [&](std::uint64_t key, Vec3 separation) {
                                     if (joins(kernel, subject, analyses::Neighbor(scene, key, separation)))
                                       job.forest.join(subject.rank(), NeighborKey::rank(key));
                                   });
  }
};

template <class K>
struct AnalysisConclusion {
  const K* kernel;
  analyses::Sample sample;

  HD void operator()(std::uint32_t /*thread*/) const { kernel->conclude(sample); }
};

template <class K, AnalysisHook hook>
void launch_analysis(Device& device, const AnalysisJob& job) {
  for_each(device, K::name, job.scene.particles.count, AnalysisPass<K, hook>{job});
}

template <class K>
void launch_conclusion(Device& device, const void* kernel, const analyses::Sample& sample) {
  for_each(device, K::name, 1, AnalysisConclusion<K>{static_cast<const K*>(kernel), sample});
}

}  // namespace perdure::engine
