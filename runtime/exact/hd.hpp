#pragma once

// HD marks a function that runs on the host and on the GPU.
#ifdef __CUDACC__
#define HD __host__ __device__ __forceinline__
#else
#define HD inline __attribute__((always_inline))
#endif
