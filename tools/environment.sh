# Sourced by the scripts beside it. Sets `build`, the build folder, and takes the compilers and libraries from the
# conda environment that tools/setup.sh made there, or else from an active one that has them.
# shellcheck shell=bash

build=${PERDURE_BUILD:-build}
conda_prefix=''
if [[ -f $build/env/stamp ]]; then
  conda_prefix=$(cd "$build/env" && pwd -P)
  # Another environment's flags would mix its libraries in.
  if [[ ${CONDA_PREFIX:-} && ! $CONDA_PREFIX -ef $conda_prefix ]]; then
    unset CFLAGS CPPFLAGS CXXFLAGS LDFLAGS NVCC_PREPEND_FLAGS
  fi
elif [[ -d ${CONDA_PREFIX:-/none}/include/toml++ && -x $CONDA_PREFIX/bin/g++ ]]; then
  conda_prefix=$CONDA_PREFIX
fi
if [[ $conda_prefix ]]; then
  export PATH=$conda_prefix/bin:$PATH CMAKE_PREFIX_PATH=$conda_prefix CC=$conda_prefix/bin/gcc CXX=$conda_prefix/bin/g++
  export CUDAHOSTCXX=$CXX
  if [[ -x $conda_prefix/bin/nvcc ]]; then export CUDACXX=$conda_prefix/bin/nvcc; fi
fi
