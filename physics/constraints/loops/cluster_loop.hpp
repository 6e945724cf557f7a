#pragma once

#include "physics/constraints/loops/team_steps.hpp"
#include "runtime/device/for_each.hpp"

#ifdef __CUDACC__
#include "physics/constraints/cuda/lanes.cuh"
#endif

// The loop that gives each cluster to a team of threads.
namespace perdure::engine {

// Work has `has_singles`, `bool begin()`, and a call operator that takes any team. It may also have a
// `prepare` that goes before that and reads no forces, and then say that it `follows_a_force`.
template <class Work>
struct ClusterLoop {
  static constexpr int members_by_shape[shape_count]{0, 4, 3, 3, 2, 1};

  ClusterJob job;
  Work work;
  std::uint32_t ends[shape_count]{};  // of the threads of each shape

  // On a GPU each shape begins a new warp.
  ClusterLoop(const ClusterJob& job, const Work& work, bool is_gpu) : job(job), work(work) {
    std::uint32_t end = 0;
    for (std::size_t shape = 0; shape < shape_count; ++shape) {
      const std::uint32_t count =
          shape + 1 < shape_count || Work::has_singles ? job.clusters.counts[shape] : 0;
      const std::uint32_t lanes = shape == 0 ? 1 : lanes_for(members_by_shape[shape]);
      ends[shape] = end += is_gpu ? (count * lanes + 31) / 32 * 32 : count;
    }
  }

  HD void operator()(std::uint32_t thread) const {
    if (thread < ends[0]) return general(thread);
    if (thread < ends[1]) return small<ClusterShape::star_of_three, 4, 3>(thread);
    if (thread < ends[2]) return small<ClusterShape::triangle, 3, 3>(thread);
    if (thread < ends[3]) return small<ClusterShape::star_of_two, 3, 2>(thread);
    if (thread < ends[4]) return small<ClusterShape::pair, 2, 1>(thread);
    if constexpr (Work::has_singles) {
      if (thread < ends[5]) small<ClusterShape::single, 1, 0>(thread);
    }
  }

  HD void general(std::uint32_t thread) const {
    const ClusterArrays& arrays = job.clusters;
    if (thread >= arrays.counts[0]) return;
    const std::uint32_t index = arrays.index_of(0, thread);
    const ClusterPlace cluster = arrays.general[index];
    const auto storage = GeneralShape::of(
        cluster, arrays.links + cluster.first_link, arrays.member_states + cluster.first_member,
        arrays.link_states + cluster.first_link, arrays.matrices + arrays.first_entries[index]);
    await_earlier_launches();  // another integrator's may be using that memory
    OneThread team(job, storage, cluster.first_member, cluster.first_link);
    run(team);
  }

  template <ClusterShape shape, int members, int links>
  HD void small(std::uint32_t thread) const {
    constexpr auto place = static_cast<std::size_t>(shape);
    const ClusterArrays& arrays = job.clusters;
#ifdef __CUDA_ARCH__
    const std::uint32_t wanted = (thread - ends[place - 1]) / lanes_for(members);
    const std::uint32_t index = arrays.index_of(place, math::min(wanted, arrays.counts[place] - 1));
    gpu::Lanes<SmallShape<members, links>> team(job, arrays.first_members[place] + members * index,
                                                arrays.first_links[place] + links * index,
                                                wanted >= arrays.counts[place]);
#else
    const std::uint32_t index = arrays.index_of(place, thread - ends[place - 1]);
    OneThread team(job, SmallShape<members, links>{}, arrays.first_members[place] + members * index,
                   arrays.first_links[place] + links * index);
#endif
    run(team);
  }

  template <class Team>
  HD void run(Team& team) const {
    if constexpr (requires { work.follows_a_force(); }) {
      work.prepare(team);
      await_earlier_launches();
    }
    team.read_particles();
    work(team);
  }
};

#ifdef __CUDACC__
template <class Work>
struct ClusterBlocks {
  static constexpr int block = 128, resident_blocks = 4;
  ClusterLoop<Work> loop;

  __device__ bool starts_early() const {
    if constexpr (requires { loop.work.follows_a_force(); }) return loop.work.follows_a_force();
    return false;
  }
  __device__ __forceinline__ void operator()() const {
    if (ClusterLoop<Work> own = loop; own.work.begin()) own(blockIdx.x * block + threadIdx.x);
  }
};
#endif

template <class Work>
__attribute__((flatten)) void solve_clusters(const ClusterLoop<Work> loop, std::uint32_t begin,
                                             std::uint32_t end) {
  for (; begin < end; ++begin) loop(begin);
}

template <class Work>
void for_each_cluster(Device& device, const char* name, const ClusterJob& job, const Work& work) {
  ClusterLoop<Work> loop(job, work, device.is_gpu());
  const std::uint32_t threads = loop.ends[shape_count - 1];
#ifdef __CUDACC__
  if (device.is_gpu()) return launch(device, name, threads, ClusterBlocks<Work>{loop});
#endif
  if (!loop.work.begin()) return;
  launch_on_cpu(device, name, [&] {
    device.team().for_ranges(
        threads, [&](std::uint32_t begin, std::uint32_t end) { solve_clusters(loop, begin, end); });
  });
}

}  // namespace perdure::engine
