#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "runtime/device/cuda_seam.hpp"

namespace perdure::engine {

// Times launches by a pair of events each, and waits for the GPU only when it runs out of pairs.
class KernelTimer {
 public:
  KernelTimer(CudaSeam& seam, cudaStream_t stream);
  KernelTimer(const KernelTimer&) = delete;
  KernelTimer& operator=(const KernelTimer&) = delete;
  ~KernelTimer();

  void begin(const char* kernel);
  void end();
  std::vector<KernelTime> times();

 private:
  struct Launch {
    const char* kernel = nullptr;
    cudaEvent_t begin = nullptr, end = nullptr;
  };

  void collect();

  CudaSeam& seam_;
  cudaStream_t stream_;
  std::vector<Launch> launches_;
  std::size_t pending_ = 0;
  std::vector<KernelTime> times_;
};

}  // namespace perdure::engine
