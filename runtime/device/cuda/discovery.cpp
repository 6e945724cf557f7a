#include <cuda_runtime_api.h>

#include <cstdlib>

#include "runtime/device/cuda/cuda_gpu.hpp"
#include "runtime/device/gpu_choice.hpp"

namespace perdure::engine {
namespace {

// By default CUDA loads a kernel at its first launch, which allocates and may stall in mid-run. This runs
// before main, while there is no other thread to read the environment.
[[gnu::constructor(101)]] void load_kernels_at_start() { setenv("CUDA_MODULE_LOADING", "EAGER", 0); }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

const char* compute_mode_text(int mode) {
  if (mode == cudaComputeModeDefault) return "default";
  return mode == cudaComputeModeProhibited ? "prohibited" : "exclusive";
}

void refuse_if_cpu_only() {
  if (!has_cpu_only_kernels()) return;
  throw NoCodeForGpu(
      "this engine's kernels were built with --cpu-only: build it without that, or pass --device cpu");
}

std::vector<GpuIdentity> discover(CudaSeam& seam) {
  int count = 0, driver = 0;
  PERDURE_CUDA_CHECK(seam, cudaGetDeviceCount, &count);
  if (count == 0) seam.stop("cudaGetDeviceCount", cudaErrorNoDevice);
  PERDURE_CUDA_CHECK(seam, cudaDriverGetVersion, &driver);

  std::vector<GpuIdentity> gpus;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp card{};
    int mode = 0, mps = 0;
    PERDURE_CUDA_CHECK(seam, cudaGetDeviceProperties, &card, index);
    PERDURE_CUDA_CHECK(seam, cudaDeviceGetAttribute, &mode, cudaDevAttrComputeMode, index);
    if (driver >= 12030)  // an older one cannot say
      PERDURE_CUDA_CHECK(seam, cudaDeviceGetAttribute, &mps, cudaDevAttrMpsEnabled, index);
    gpus.push_back(
        {.index = index,
         .assigned = count,
         .name = card.name,
         .uuid = uuid_text(card.uuid),
         .pci_id = fmt::format("{:04x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID, card.pciDeviceID),
         .architecture = 10 * card.major + card.minor,
         .driver_version = version_text(driver),
         .runtime_version = version_text(CUDART_VERSION),
         .total_bytes = card.totalGlobalMem,
         .mps = mps != 0,
         .compute_mode = compute_mode_text(mode)});
  }
  return gpus;
}

}  // namespace

std::vector<GpuIdentity> assigned_gpus() {
  refuse_if_cpu_only();
  CudaSeam seam = CudaSeam::from_environment();
  return discover(seam);
}

std::unique_ptr<Gpu> open_gpu(const DeviceRequest& request, const GpuChosen& chosen) {
  refuse_if_cpu_only();
  CudaSeam seam = CudaSeam::from_environment();
  const std::vector<GpuIdentity> gpus = discover(seam);
  seam.gpu = choose_gpu(gpus, request, local_rank(process_environment()).value_or(0));
  if (chosen) chosen(seam.gpu);
  return start_gpu(std::move(seam));
}

}  // namespace perdure::engine
