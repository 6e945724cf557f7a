#pragma once

// CUDA's runtime in host memory, which the linker takes in place of the real one. Queued work runs as late as
// CUDA allows. Include it in one file of a program.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "runtime/device/cuda/faults.hpp"

struct FakeCuda {
  std::deque<std::function<void()>> queue;
  cudaError_t sticky = cudaSuccess, last = cudaSuccess;
  bool can_pin = true;
  int live = 0;  // blocks, events, streams and graphs
  int waits = 0, graph_launches = 0, node_updates = 0, plain_edges = 0, overlapping_edges = 0;
  std::set<std::pair<std::size_t, std::size_t>> edges;
  std::set<std::size_t> preferred;
  int driver = 13010;
  float clock_ms = 0;

  void run_one() {
    queue.front()();
    queue.pop_front();
  }
  cudaError_t enqueue(std::function<void()> work) {
    queue.push_back(std::move(work));
    return sticky;
  }
  template <class Handle>
  cudaError_t make(Handle* handle, size_t bytes) {
    *handle = static_cast<Handle>(std::malloc(bytes));
    ++live;
    return sticky;
  }
  cudaError_t release(void* handle) {
    std::free(handle);
    --live;
    return sticky;
  }
};

inline FakeCuda fake;

// A kernel is a host function, whose argument is one int.
inline std::function<void()> fake_launch(const void* kernel, void** arguments) {
  return [kernel, argument = *static_cast<int*>(*arguments)] {
    reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel))(&argument);
  };
}

// CUDA leaves these types incomplete. A graph's launches run in the order in which they were added.
struct CUgraphNode_st {
  std::size_t index;
};
struct CUgraphExec_st {
  std::vector<std::function<void()>> launches;
};
struct CUgraph_st : CUgraphExec_st {
  std::deque<CUgraphNode_st> nodes;
};

template <class T>
cudaError_t answer(T* to, T value) {
  *to = value;
  return fake.sticky;
}

// NOLINTBEGIN(misc-definitions-in-headers)
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 2); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, fake.driver); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  return answer(value, which == cudaDevAttrComputeMode ? 3 : 0);
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int index) {
  std::strcpy(card->name, "Fake");
  for (int i = 0; i < 16; ++i) card->uuid.bytes[i] = static_cast<char>(17 * i + index);
  card->major = 9;
  card->pciBusID = 0x3b + index;
  card->totalGlobalMem = size_t{8} << 30;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) { return cudaSuccess; }
cudaError_t cudaMemGetInfo(size_t* free, size_t*) { return answer(free, size_t{7} << 30); }
cudaError_t cudaGetLastError() { return std::exchange(fake.last, fake.sticky); }

cudaError_t cudaMalloc(void** block, size_t bytes) { return fake.make(block, bytes); }
cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned) {
  return fake.can_pin ? fake.make(block, bytes) : fake.last = cudaErrorUnknown;
}
cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) { return answer(device, host); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return fake.make(stream, 1); }
cudaError_t cudaEventCreate(cudaEvent_t* event) { return fake.make(event, sizeof(float)); }
cudaError_t cudaFree(void* block) { return fake.release(block); }
cudaError_t cudaFreeHost(void* block) { return fake.release(block); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return fake.release(stream); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return fake.release(event); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t) {
  return fake.enqueue([=] { std::memcpy(to, from, bytes); });
}
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t) {
  return fake.enqueue([=] { std::memset(to, byte, bytes); });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return fake.enqueue([=] { *reinterpret_cast<float*>(event) = fake.clock_ms; });
}
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t begin, cudaEvent_t end) {
  return answer(ms, *reinterpret_cast<float*>(end) - *reinterpret_cast<float*>(begin));
}
cudaError_t cudaStreamSynchronize(cudaStream_t) {
  ++fake.waits;
  while (!fake.queue.empty()) fake.run_one();
  return fake.sticky;
}
cudaError_t cudaStreamQuery(cudaStream_t) {
  if (!fake.queue.empty()) fake.run_one();
  return fake.queue.empty() || fake.sticky != cudaSuccess ? fake.sticky : cudaErrorNotReady;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3, dim3, void** arguments, size_t, cudaStream_t) {
  return fake.enqueue(fake_launch(kernel, arguments));
}
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  return ++fake.live, answer(graph, new CUgraph_st);
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier,
                                   size_t edges, const cudaKernelNodeParams* launch) {
  for (size_t edge = 0; edge < edges; ++edge) fake.edges.emplace(earlier[edge]->index, graph->nodes.size());
  fake.plain_edges += static_cast<int>(edges);
  graph->launches.push_back(fake_launch(launch->func, launch->kernelParams));
  return answer(node, &graph->nodes.emplace_back(CUgraphNode_st{graph->nodes.size()}));
}
#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#endif
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData*, size_t) {
  if (fake.driver < 12030) return cudaErrorCallRequiresNewerDriver;
  ++fake.overlapping_edges;
  fake.edges.emplace((*from)->index, (*to)->index);
  return fake.sticky;
}
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID,
                                            const cudaKernelNodeAttrValue*) {
  fake.preferred.insert(node->index);
  return fake.sticky;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return ++fake.live, answer(executable, new CUgraphExec_st{graph->launches});
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  ++fake.node_updates;
  return answer(&executable->launches[node->index], fake_launch(launch->func, launch->kernelParams));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t) {
  ++fake.graph_launches;
  for (const auto& launch : executable->launches) fake.enqueue(launch);
  return fake.sticky;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return delete executable, --fake.live, fake.sticky;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, --fake.live, fake.sticky; }

const char* perdure::engine::fault_kernel_name(GpuFault) { return "faulty"; }
const void* perdure::engine::any_kernel() { return nullptr; }
void perdure::engine::launch_fault(GpuFault, double, cudaStream_t) {
  fake.enqueue([] { fake.sticky = cudaErrorIllegalAddress; });
}
// NOLINTEND(misc-definitions-in-headers)
