#!/usr/bin/env bash
# Builds build/ for this machine: tools/build.sh [CMake options]
# It compiles for this machine's GPUs only, which is several times quicker than for all: see docs/install.md.
set -euo pipefail
cd "$(dirname "$0")/.."

options=(-DPERDURE_CUDA=OFF)
if nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}"); then
  architectures=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -xE '[0-9]+\.[0-9]' | tr -d . | sort -u | paste -sd ';') || true
  options=(-DPERDURE_CUDA=ON "-DCMAKE_CUDA_ARCHITECTURES=${architectures:-90}")
  export CUDACXX=$nvcc
fi

CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING "${options[@]}" "$@"
cmake --build build --parallel "$(nproc)"
