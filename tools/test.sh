#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests: tools/test.sh [pytest options]
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
source tools/environment.sh
tools/build.sh --quick -DPERDURE_TESTS=ON -DPERDURE_WERROR=ON
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error --progress

# A test with "alone" in its name needs the GPU to itself.
workers=$(($(nproc) < 12 ? $(nproc) : 12))
"$build/venv/bin/python" -m pytest --quiet -n "$workers" --dist worksteal -k 'not alone' "$@"
"$build/venv/bin/python" -m pytest --quiet -k alone "$@" || (($? == 5)) # 5: none was selected
