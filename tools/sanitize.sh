#!/usr/bin/env bash
# Runs the CPU tests under the address and undefined-behaviour sanitizers: tools/sanitize.sh [pytest options]
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
source tools/environment.sh
export PERDURE_BUILD=$PWD/build/sanitize
CMAKE_GENERATOR=Ninja cmake -S . -B "$PERDURE_BUILD" --log-level=WARNING -DPERDURE_CUDA=OFF -DPERDURE_SANITIZE=ON \
  -DPERDURE_UNITY=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
cmake --build "$PERDURE_BUILD" --parallel "$(nproc)"

export UBSAN_OPTIONS=print_stacktrace=1
ctest --test-dir "$PERDURE_BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error --progress
build/venv/bin/python -m pytest --quiet -n "$(nproc)" --dist worksteal -m 'not gpu and not unsanitized' "$@"
