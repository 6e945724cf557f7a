#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

#include "physics/neighbors/build_job.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/device/gpu.hpp"

namespace perdure::engine {
namespace {

constexpr int block = 1024;
constexpr int per_thread = 4;
// Up to here one launch of one block beats the device-wide scan's three.
constexpr std::uint32_t one_block_size_max = 4 * block * per_thread;

__global__ void __launch_bounds__(block) scan_in_one_block(const ScanJob job) {
  using Scan = cub::BlockScan<std::uint32_t, block, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  std::uint32_t carried = 0;
  for (std::uint32_t tile = 0; tile < job.size; tile += block * per_thread) {
    const std::uint32_t first = tile + threadIdx.x * per_thread;
    std::uint32_t values[per_thread];
    for (int k = 0; k < per_thread; ++k) values[k] = first + k < job.size ? job.counts[first + k] : 0;
    std::uint32_t total = 0;
    Scan(storage).ExclusiveSum(values, values, total);
    for (int k = 0; k < per_thread && first + k < job.size; ++k) {
      job.starts[first + k] = carried + values[k];
      job.counts[first + k] = 0;
    }
    carried += total;
    __syncthreads();
  }
}

}  // namespace

void scan_on_gpu(Device& device, const ScanJob& job) {
  if (job.size <= one_block_size_max)
    return launch(device, "scan cells", scan_in_one_block, block, block, job);
  std::size_t bytes = ScanJob::scratch_bytes(job.size);
  device.launching("scan cells");
  const cudaError_t result = cub::DeviceScan::ExclusiveSum(
      job.scratch, bytes, job.counts, job.starts, job.size, static_cast<cudaStream_t>(device.stream()));
  as_gpu(device)->check("cub::DeviceScan::ExclusiveSum", result);
  device.launched();
  device.fill(job.counts, 0, job.size * sizeof(std::uint32_t));
}

}  // namespace perdure::engine
