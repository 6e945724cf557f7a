#!/usr/bin/env bash
# Builds build/: tools/build.sh [--quick] [CMake options]
# It compiles for this machine's GPUs. With none, as on a login node, it compiles for every architecture, or with
# --quick for one, which is several times quicker: see docs/install.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/environment.sh

fallback=''
if [[ ${1:-} == --quick ]]; then
  # An earlier build keeps its architectures, since queued jobs may need them.
  fallback=$(sed -n 's/^CMAKE_CUDA_ARCHITECTURES:[A-Z]*=//p' "$build/CMakeCache.txt" 2>/dev/null) || true
  fallback=${fallback:-90}
  shift
fi

options=(-DPERDURE_CUDA=OFF)
if nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}"); then
  architectures=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -xE '[0-9]+\.[0-9]' | tr -d . | sort -u | paste -sd ';') || true
  architectures=${architectures:-$fallback}
  # -U forgets an earlier build's choice, so that the default applies.
  options=(-DPERDURE_CUDA=ON -UCMAKE_CUDA_ARCHITECTURES ${architectures:+"-DCMAKE_CUDA_ARCHITECTURES=$architectures"})
  export CUDACXX=$nvcc
fi

CMAKE_GENERATOR=Ninja cmake -S . -B "$build" --log-level=WARNING "${options[@]}" "$@"
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(($(nproc) < 16 ? $(nproc) : 16))}" # a login node is shared
