# What Perdure is built from without root. tools/setup.sh installs these into build/env, and reads only the lines
# that begin with a dash under `dependencies`.
name: perdure
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx>=12
  - binutils
  - cuda-nvcc>=12.4
  - cuda-cudart-static
  - cuda-cccl
  - cuda-nvtx-dev
  - sysroot_linux-64=2.28
  - cmake>=3.22
  - ninja
  - hdf5>=1.12=nompi*
  - fmt>=9
  - tomlplusplus
  - cli11
  - nlohmann_json
  - utfcpp
  - xxhash
  - libpng
  - expat
  - zlib
  - gtest
  - python=3.13
  - pip
