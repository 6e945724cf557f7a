#!/usr/bin/env bash
# Builds Perdure, breaks a run twice, and shows that it ends on the bits of an unbroken one.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh
tools/build.sh --quick -DPERDURE_TESTS=OFF

config=configs/lj_liquid.toml runs=build/demo
rm -rf $runs
mkdir -p $runs
show() { printf '\n$ %s\n' "$*"; "$@"; }
digest() { build/bin/perdure status "$1" --json | grep -oE '"digest": *"[0-9a-f]+"' | head -n 1 | cut -d '"' -f 4; }

show build/bin/perdure run $config --dir $runs/unbroken
show build/bin/perdure-loop $config --dir $runs/broken --inject sticky@1700 --inject kill@3300
show build/bin/perdure status $runs/broken

unbroken=$(digest $runs/unbroken) broken=$(digest $runs/broken)
printf '\nDigest of the unbroken run: %s\nDigest after the faults:    %s\n' "$unbroken" "$broken"
if [[ $unbroken == "$broken" ]] && cmp $runs/{unbroken,broken}/thermo.csv; then
  echo "The digests are equal, and so are the thermo logs."
else
  echo "The runs differ. That is a bug in Perdure, or a fault of this machine." >&2
  exit 1
fi
