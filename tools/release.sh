#!/usr/bin/env bash
# Makes the tarball, the .deb and the wheel in build/release/dist, and tests them: tools/release.sh [pytest options]
# It needs no root and no GPU, only micromamba, mamba or conda.
set -euo pipefail
cd "$(dirname "$0")/.."

export PERDURE_BUILD=build/release
# The pins are for the tests, which list the GPU code and run the files in a tree with glibc 2.28.
tools/setup.sh portable test cuda-cuobjdump=12 bubblewrap=0 bash=5 coreutils=9 gawk=5
source tools/environment.sh
dist=$PWD/$build/dist python=$build/venv/bin/python

# -U gives the default, every architecture, whatever GPU this machine has.
tools/build.sh -UCMAKE_CUDA_ARCHITECTURES -DPERDURE_PORTABLE=ON -DPERDURE_TESTS=OFF
rm -rf "$dist"
cpack --config "$build/CPackConfig.cmake" -B "$dist"
rm -r "$dist/_CPack_Packages"
PERDURE_BUILT=$build PERDURE_PLATFORM=manylinux_2_28 "$python" -m hatchling build --target wheel --directory "$dist"

"$python" -m pytest --quiet tests/release "$@"
ls -lh "$dist"
