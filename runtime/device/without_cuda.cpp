#include "runtime/device/gpu.hpp"

#if !PERDURE_CUDA

namespace perdure::engine {

constexpr const char* no_cuda =
    "no GPU is available: this binary was built without CUDA. Install the CUDA toolkit and rebuild it with "
    "-DPERDURE_CUDA=ON, or pass --device cpu";

std::vector<GpuIdentity> assigned_gpus() { throw NoCodeForGpu(no_cuda); }

std::unique_ptr<Gpu> open_gpu(const DeviceRequest&, const GpuChosen&) { throw NoCodeForGpu(no_cuda); }

}  // namespace perdure::engine

#endif
