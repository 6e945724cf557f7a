// Sizes are 32-bit, so Thrust need not compile its kernels twice.
#define THRUST_FORCE_32_BIT_OFFSET_TYPE
#include <thrust/scan.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/block/block_scan.cuh>

#include "runtime/device/gpu.hpp"
#include "runtime/device/launch.hpp"
#include "runtime/device/prefix_sum.hpp"

namespace perdure::engine {
namespace {

struct ScanInOneBlock {
  static constexpr int block = 1024, resident_blocks = 1, tiles = 8;
  // Up to here one launch of one block is quicker than Thrust's two and the clearing of the counts.
  static constexpr std::uint32_t size_max = tiles * block * PrefixSum::quad;

  PrefixSum::Arrays arrays;
  std::uint32_t size;

  __device__ void operator()() const {
    using Scan = cub::BlockScan<std::uint32_t, block, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    auto* const counts = reinterpret_cast<uint4*>(arrays.counts) + threadIdx.x;
    auto* const starts = reinterpret_cast<uint4*>(arrays.starts) + threadIdx.x;
    const auto exists = [this](int tile, std::uint32_t thread) {
      return (tile * block + thread) * PrefixSum::quad < size;
    };
    // All loads come first, so that the block waits for memory once.
    uint4 quads[tiles];
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile)
      quads[tile] = exists(tile, threadIdx.x) ? counts[tile * block] : uint4{};
    std::uint32_t carried = 0;
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) {
      if (!exists(tile, 0)) return;
      const auto [x, y, z, w] = quads[tile];
      std::uint32_t first = 0, total = 0;
      Scan(storage).ExclusiveSum(x + y + z + w, first, total);
      first += carried;
      if (exists(tile, threadIdx.x)) {
        starts[tile * block] = {first, first + x, first + x + y, first + x + y + z};
        counts[tile * block] = {};
      }
      carried += total;
      __syncthreads();
    }
  }
};

// Gives Thrust planned memory. It frees nothing, so that unwinding after a sticky error calls no CUDA
// function.
struct ScratchAllocator {
  using value_type = char;
  const PrefixSum::Arrays& arrays;

  char* allocate(std::ptrdiff_t bytes) const {
    PERDURE_CHECK(static_cast<std::size_t>(bytes) <= arrays.scratch_bytes);
    return arrays.scratch;
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) const {}
};

}  // namespace

void prefix_sum_on_gpu(Device& device, const PrefixSum::Arrays& arrays, std::uint32_t size) {
  constexpr const char* name = "prefix sum";
  if (size <= ScanInOneBlock::size_max)
    return launch(device, name, ScanInOneBlock::block, ScanInOneBlock{arrays, size});
  ScratchAllocator scratch{arrays};
  device.launching(name);
  try {
    thrust::exclusive_scan(thrust::cuda::par_nosync(scratch).on(static_cast<cudaStream_t>(device.stream())),
                           arrays.counts, arrays.counts + size, arrays.starts);
  } catch (const thrust::system_error& error) {
    as_gpu(device)->check("thrust::exclusive_scan", error.code().value());
    throw;
  }
  device.launched();
  device.fill(arrays.counts, 0, size * sizeof(std::uint32_t));
}

}  // namespace perdure::engine
