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
  const int mode = std::getenv("XMODE") ? std::atoi(std::getenv("XMODE")) : 0;
  bool has_background = false;
  for (std::size_t index = 0; index < series.size(); ++index)
    has_background |= series[index].branch == Branch::background && !(mode & 1);

  std::optional<std::size_t> lasts[3];  // of each branch
  for (std::size_t index = 0; index < series.size(); ++index) {
    KernelLaunch launch = series[index];
    if ((mode & 8) && launch.branch == Branch::background) launch.branch = Branch::side;
    if (mode & 16) launch.branch = Branch::main;
    void* argument = nullptr;
    const cudaKernelNodeParams node = node_of(launch, argument);
    PERDURE_CUDA_CHECK(seam_, cudaGraphAddKernelNode, &graph.nodes[index], graph.definition, nullptr, 0,
                       &node);
    if (has_background && launch.branch != Branch::background) {
      cudaKernelNodeAttrValue value{};
      value.priority = -1;
      PERDURE_CUDA_CHECK(seam_, cudaGraphKernelNodeSetAttribute, graph.nodes[index],
                         cudaKernelNodeAttributePriority, &value);
    }

    const auto follow = [&](std::optional<std::size_t> before, bool may_overlap) {
      if (before)
        add_edge(graph, *before, index,
                 may_overlap && can_overlap && series[*before].awaits_earlier && launch.awaits_earlier);
    };
    auto& last = lasts[static_cast<int>(launch.branch == Branch::joined ? Branch::main : launch.branch)];
    last ? follow(last, !(mode & 32) || launch.branch != Branch::side) : follow(lasts[0], mode & 2);
    last = index;
    for (int branch = 1; branch < 3 && launch.branch == Branch::joined; ++branch)
      follow(std::exchange(lasts[branch], std::nullopt), mode & 4);
  }
  PERDURE_CUDA_CHECK(seam_, cudaGraphInstantiate, &graph.executable, graph.definition,
                     has_background ? cudaGraphInstantiateFlagUseNodePriority : 0);
  graph.series = series;
}

void GraphCache::add_edge(Graph& graph, std::size_t from, std::size_t to, bool overlaps) {
  cudaGraphEdgeData edge{};
  if (overlaps)
    edge.from_port = cudaGraphKernelNodePortProgrammatic, edge.type = cudaGraphDependencyTypeProgrammatic;
#if CUDART_VERSION < 13000
  PERDURE_CUDA_CHECK(seam_, cudaGraphAddDependencies_v2, graph.definition, &graph.nodes[from],
                     &graph.nodes[to], &edge, 1);
#else
  PERDURE_CUDA_CHECK(seam_, cudaGraphAddDependencies, graph.definition, &graph.nodes[from], &graph.nodes[to],
                     &edge, 1);
#endif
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
