#pragma once

// HD marks a function that runs on the host and on the GPU.
#ifdef __CUDACC__
#define HD __host__ __device__ __forceinline__
#else
#define HD inline __attribute__((always_inline))
#endif

// Before a short loop over an array, which can then live in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define PERDURE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define PERDURE_UNROLL
#else
#define PERDURE_UNROLL _Pragma("GCC unroll 8")
#endif
