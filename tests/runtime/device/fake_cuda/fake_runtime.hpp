#pragma once

// CUDA's runtime in host memory, which the linker takes in place of the real one. Queued work runs as late as
// CUDA allows. Include it in one file of a program.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <utility>

#include "runtime/device/cuda/faults.hpp"

struct FakeCuda {
  std::deque<std::function<void()>> queue;
  cudaError_t sticky = cudaSuccess, last = cudaSuccess;
  bool can_pin = true;
  int live = 0;  // blocks, events and streams
  int waits = 0;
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

template <class T>
cudaError_t answer(T* to, T value) {
  *to = value;
  return fake.sticky;
}

// NOLINTBEGIN(misc-definitions-in-headers)
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 2); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, 13010); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) { return answer(value, 3); }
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

const char* perdure::engine::fault_kernel_name(GpuFault) { return "faulty"; }
const void* perdure::engine::any_kernel() { return nullptr; }
void perdure::engine::launch_fault(GpuFault, double, cudaStream_t) {
  fake.enqueue([] { fake.sticky = cudaErrorIllegalAddress; });
}
// NOLINTEND(misc-definitions-in-headers)
