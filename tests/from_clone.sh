#!/usr/bin/env bash
# Does what a new user does, in a clone of the last commit: the demo, a kernel built by both routes, and pip.
# It builds everything twice more, so CI leaves it out.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PERDURE_CACHE=$work/cache

git clone --quiet "file://$root" "$work/clone"
"$work/clone/tools/demo.sh"
cp -r "$root/tests/tools/outside" "$work/kernel"

(
  cd "$work/clone"
  source tools/environment.sh
  cd "$work/kernel"
  PATH=$work/clone/build/bin:$PATH
  perdure build soft.hpp -I include -o by_command
  cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$work/clone/build"
  cmake --build build
  ./by_command run soft.toml --dir unbroken
  perdure-loop soft.toml --dir broken --engine build/by_cmake --inject kill@120
  python3 -m venv "$work/venv"
)

cd "$work/kernel"
"$work/venv/bin/pip" install --quiet "git+file://$work/clone"
"$work/venv/bin/python" - <<'END'
import perdure
engine = perdure.build("soft.hpp", include="include", cpu_only=True)
perdure.run("soft.toml", "by_pip", engine=engine, inject="sticky@120")
END
cmp {unbroken,broken}/thermo.csv
cmp {unbroken,by_pip}/thermo.csv
echo "From a clone, the main job runs, a kernel builds by both routes, and pip installs it all."
