#!/usr/bin/env bash
# Does what a new user does, in a clone of the last commit: the demo, then a kernel built by both routes.
# It builds everything again, so CI leaves it out.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet "file://$root" "$work/clone"
"$work/clone/tools/demo.sh"

cp -r "$root/tests/tools/outside" "$work/kernel"
cd "$work/kernel"
export PATH=$work/clone/build/bin:$PATH PERDURE_CACHE=$work/cache
perdure build soft.hpp -I include -o by_command
cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$work/clone/build"
cmake --build build

./by_command run soft.toml --dir unbroken
perdure-loop soft.toml --dir broken --engine build/by_cmake --inject kill@120
cmp {unbroken,broken}/thermo.csv
echo "From a clone, the main job runs and a kernel builds by both routes."
