#include "runtime/device/cuda/kernel_timer.hpp"

#include <algorithm>

namespace perdure::engine {

KernelTimer::KernelTimer(CudaSeam& seam, cudaStream_t stream) : seam_(seam), stream_(stream), launches_(512) {
  for (Launch& launch : launches_) {
    PERDURE_CUDA_CHECK(seam_, cudaEventCreate, &launch.begin);
    PERDURE_CUDA_CHECK(seam_, cudaEventCreate, &launch.end);
  }
}

KernelTimer::~KernelTimer() {
  for (const Launch& launch : launches_) {
    PERDURE_CUDA_ATTEMPT(seam_, cudaEventDestroy, launch.begin);
    PERDURE_CUDA_ATTEMPT(seam_, cudaEventDestroy, launch.end);
  }
}

void KernelTimer::begin(const char* kernel) {
  if (pending_ == launches_.size()) collect();
  launches_[pending_].kernel = kernel;
  PERDURE_CUDA_CHECK(seam_, cudaEventRecord, launches_[pending_].begin, stream_);
}

void KernelTimer::end() {
  PERDURE_CUDA_CHECK(seam_, cudaEventRecord, launches_[pending_].end, stream_);
  ++pending_;
}

void KernelTimer::collect() {
  PERDURE_CUDA_CHECK(seam_, cudaStreamSynchronize, stream_);
  for (std::size_t i = 0; i < pending_; ++i) {
    const Launch& launch = launches_[i];
    float milliseconds = 0;
    PERDURE_CUDA_CHECK(seam_, cudaEventElapsedTime, &milliseconds, launch.begin, launch.end);
    auto time = std::ranges::find(times_, std::string_view(launch.kernel), &KernelTime::kernel);
    if (time == times_.end()) time = times_.insert(time, {launch.kernel});
    ++time->calls;
    time->seconds += 1e-3 * milliseconds;
  }
  pending_ = 0;
}

std::vector<KernelTime> KernelTimer::times() {
  collect();
  std::ranges::sort(times_, std::greater(), &KernelTime::seconds);
  return times_;
}

}  // namespace perdure::engine
