#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <list>
#include <vector>

#include "runtime/device/cuda_seam.hpp"

namespace perdure::engine {

// Launches that have yet to be made, with copies of their arguments.
class LaunchSeries {
 public:
  void add(const KernelLaunch& launch);
  void clear();

  std::size_t size() const { return launches_.size(); }
  KernelLaunch operator[](std::size_t index) const;
  bool has_same_kernels(const LaunchSeries& other) const;
  // For a series with the same kernels.
  bool has_same_launch(const LaunchSeries& other, std::size_t index) const;

 private:
  std::vector<KernelLaunch> launches_;
  std::vector<std::size_t> offsets_;
  std::vector<std::byte> arguments_;
};

// Runs a series that keeps coming as a CUDA graph, which costs the host about as much as one launch. It goes
// by the launches' bytes, so a graph is never out of date.
class GraphCache {
 public:
  GraphCache(CudaSeam& seam, cudaStream_t stream) : seam_(seam), stream_(stream) {}
  GraphCache(const GraphCache&) = delete;
  GraphCache& operator=(const GraphCache&) = delete;
  ~GraphCache();

  // False if a graph is not yet worth making. Nothing is then launched.
  bool launch(const LaunchSeries& series);

 private:
  struct Graph {
    LaunchSeries series;
    cudaGraph_t definition = nullptr;
    cudaGraphExec_t executable = nullptr;
    std::vector<cudaGraphNode_t> nodes;
  };
  // The graphs of one sequence of kernels, the latest used first. Two serve buffers that take turns.
  struct Sequence {
    LaunchSeries kernels;
    int sightings = 0;
    std::array<Graph, 2> graphs;
  };

  Sequence& sequence_of(const LaunchSeries& series);
  void make(Graph& graph, const LaunchSeries& series);
  void add_node(Graph& graph, const LaunchSeries& series, std::size_t index,
                const std::vector<std::size_t>& earlier, bool can_overlap);
  // False if no launch is in the background.
  bool prefer_foreground(Graph& graph, const LaunchSeries& series);
  void update(Graph& graph, const LaunchSeries& series);
  void destroy(Sequence& sequence);

  CudaSeam& seam_;
  cudaStream_t stream_;
  std::list<Sequence> sequences_;  // the latest used first
};

}  // namespace perdure::engine
