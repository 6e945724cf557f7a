#include "runtime/device/cuda/graph_cache.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>
#include <utility>

namespace perdure::engine {
namespace {

// Making a graph costs as much as making its launches this many times.
constexpr int sightings_before_a_graph = 5;
constexpr std::size_t sequences_max = 32;

bool is_same(const LaunchSeries& a, const LaunchSeries& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t index = 0; index < a.size(); ++index) {
    if (!a.has_same_launch(b, index)) return false;
  }
  return true;
}

// `argument` must outlive the result.
cudaKernelNodeParams node_of(const KernelLaunch& launch, void*& argument) {
  argument = const_cast<std::byte*>(launch.argument.data());
  return {const_cast<void*>(launch.kernel), dim3(launch.blocks), dim3(launch.block), 0, &argument, nullptr};
}

}  // namespace

void LaunchSeries::add(const KernelLaunch& launch) {
  launches_.push_back(launch);
  offsets_.push_back(arguments_.size());
  arguments_.insert(arguments_.end(), launch.argument.begin(), launch.argument.end());
}

void LaunchSeries::clear() {
  launches_.clear();
  offsets_.clear();
  arguments_.clear();
}

KernelLaunch LaunchSeries::operator[](std::size_t index) const {
  KernelLaunch launch = launches_[index];
  launch.argument = {arguments_.data() + offsets_[index], launch.argument.size()};
  return launch;
}

// What an update of a graph cannot change: its kernels, and the kinds of its edges.
bool LaunchSeries::has_same_kernels(const LaunchSeries& other) const {
  const auto shape = [](const KernelLaunch& launch) {
    return std::tuple(launch.kernel, launch.awaits_earlier, launch.branch);
  };
  return std::ranges::equal(launches_, other.launches_, {}, shape, shape);
}

bool LaunchSeries::has_same_launch(const LaunchSeries& other, std::size_t index) const {
  const KernelLaunch a = (*this)[index], b = other[index];
  return a.blocks == b.blocks && std::memcmp(a.argument.data(), b.argument.data(), a.argument.size()) == 0;
}

GraphCache::~GraphCache() {
  for (Sequence& sequence : sequences_) destroy(sequence);
}

bool GraphCache::launch(const LaunchSeries& series) {
  Sequence& sequence = sequence_of(series);
  if (sequence.sightings < sightings_before_a_graph) {
    ++sequence.sightings;
    return false;
  }
  Graph& graph = sequence.graphs[0];
  if (!is_same(graph.series, series)) {
    std::swap(graph, sequence.graphs[1]);
    graph.executable == nullptr ? make(graph, series) : update(graph, series);
  }
  PERDURE_CUDA_CHECK(seam_, cudaGraphLaunch, graph.executable, stream_);
  return true;
}

GraphCache::Sequence& GraphCache::sequence_of(const LaunchSeries& series) {
  const auto known = std::ranges::find_if(
      sequences_, [&](const Sequence& sequence) { return sequence.kernels.has_same_kernels(series); });
  if (known != sequences_.end()) {
    sequences_.splice(sequences_.begin(), sequences_, known);
    return *known;
  }
  if (sequences_.size() == sequences_max) {
    destroy(sequences_.back());
    sequences_.pop_back();
  }
  return sequences_.emplace_front(Sequence{series});
}

void GraphCache::make(Graph& graph, const LaunchSeries& series) {
  PERDURE_CUDA_CHECK(seam_, cudaGraphCreate, &graph.definition, 0);
  graph.nodes.resize(series.size());
  int driver = 0;
  PERDURE_CUDA_CHECK(seam_, cudaDriverGetVersion, &driver);
  const bool can_overlap = driver >= 12030;  // older drivers know only plain edges
  std::optional<std::size_t> lasts[3];       // of each branch
  auto& last_main = lasts[static_cast<int>(Branch::main)];
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Branch branch = series[index].branch;
    auto& last = branch == Branch::joined ? last_main : lasts[static_cast<int>(branch)];
    std::vector<std::size_t> earlier;
    if (const auto before = last ? last : last_main) earlier.push_back(*before);
    for (auto& other : lasts) {
      if (branch == Branch::joined && &other != &last_main && other)
        earlier.push_back(*std::exchange(other, std::nullopt));
    }
    last = index;
    add_node(graph, series, index, earlier, can_overlap);
  }
  const bool has_priorities = prefer_foreground(graph, series);
  PERDURE_CUDA_CHECK(seam_, cudaGraphInstantiate, &graph.executable, graph.definition,
                     has_priorities ? cudaGraphInstantiateFlagUseNodePriority : 0);
  graph.series = series;
}

void GraphCache::add_node(Graph& graph, const LaunchSeries& series, std::size_t index,
                          const std::vector<std::size_t>& earlier, bool can_overlap) {
  std::vector<cudaGraphNode_t> awaited, overlapped;
  for (const std::size_t before : earlier) {
    const bool overlaps = can_overlap && series[before].awaits_earlier && series[index].awaits_earlier;
    (overlaps ? overlapped : awaited).push_back(graph.nodes[before]);
  }
  void* argument = nullptr;
  const cudaKernelNodeParams node = node_of(series[index], argument);
  cudaGraphNode_t* const added = &graph.nodes[index];
  PERDURE_CUDA_CHECK(seam_, cudaGraphAddKernelNode, added, graph.definition, awaited.data(), awaited.size(),
                     &node);
  for (const cudaGraphNode_t& before : overlapped) {
    cudaGraphEdgeData edge{};
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
#if CUDART_VERSION < 13000
    PERDURE_CUDA_CHECK(seam_, cudaGraphAddDependencies_v2, graph.definition, &before, added, &edge, 1);
#else
    PERDURE_CUDA_CHECK(seam_, cudaGraphAddDependencies, graph.definition, &before, added, &edge, 1);
#endif
  }
}

bool GraphCache::prefer_foreground(Graph& graph, const LaunchSeries& series) {
  std::vector<cudaGraphNode_t> foreground;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (series[index].branch != Branch::background) foreground.push_back(graph.nodes[index]);
  }
  if (foreground.size() == series.size()) return false;
  cudaKernelNodeAttrValue higher{};
  higher.priority = -1;
  for (cudaGraphNode_t node : foreground)
    PERDURE_CUDA_CHECK(seam_, cudaGraphKernelNodeSetAttribute, node, cudaKernelNodeAttributePriority,
                       &higher);
  return true;
}

// Launches of the graph that are already queued keep their arguments.
void GraphCache::update(Graph& graph, const LaunchSeries& series) {
  bool has_changed = false;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (graph.series.has_same_launch(series, index)) continue;
    void* argument = nullptr;
    const cudaKernelNodeParams node = node_of(series[index], argument);
    PERDURE_CUDA_CHECK(seam_, cudaGraphExecKernelNodeSetParams, graph.executable, graph.nodes[index], &node);
    has_changed = true;
  }
  if (has_changed) graph.series = series;
}

void GraphCache::destroy(Sequence& sequence) {
  for (const Graph& graph : sequence.graphs) {
    if (graph.executable != nullptr) PERDURE_CUDA_ATTEMPT(seam_, cudaGraphExecDestroy, graph.executable);
    if (graph.definition != nullptr) PERDURE_CUDA_ATTEMPT(seam_, cudaGraphDestroy, graph.definition);
  }
}

}  // namespace perdure::engine
