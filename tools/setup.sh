#!/usr/bin/env bash
# Installs what a build needs, if it is missing: tools/setup.sh [test] [lint] [slurm] [conda] [portable] [PIN...]
# With root on Debian or Ubuntu that is the system's packages, and otherwise those of environment.yml, in build/env.
# Python packages go into build/venv. docs/install.md explains the arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/environment.sh

# PACKAGE, or PACKAGE:PROGRAM where that program from any source will do.
wanted=(g++:g++ cmake:cmake ninja-build:ninja libhdf5-dev libaec-dev zlib1g-dev libtomlplusplus-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libxxhash-dev libpng-dev libutfcpp-dev libexpat1-dev)
mpis=(openmpi-bin:mpirun libopenmpi-dev mpich libmpich-dev)
# The oldest compiler and driver that Perdure supports, and an HDF5 that can be linked in.
portable_pins=(gxx=12 cuda-version=12.9 hdf5-static)
python='' source='' pins=()
for purpose; do
  case $purpose in
    test) wanted+=(libgtest-dev libgmock-dev python3-venv lammps:lmp iproute2 "${mpis[@]}") python=yes
      # Ubuntu has no such browser, so there the report's tests that need one are skipped.
      if grep -qsx ID=debian /etc/os-release; then
        wanted+=(chromium-headless-shell:chromium-headless-shell fonts-dejavu-core)
      fi ;;
    lint) wanted+=(libgtest-dev libgmock-dev python3-venv git:git clang-format:clang-format
      clang-tidy:clang-tidy shellcheck:shellcheck) python=yes ;;
    slurm) wanted+=(slurmctld:slurmctld slurmd:slurmd slurm-client:sbatch munge:munged python3-venv "${mpis[@]}")
      python=yes ;;
    conda) source=conda ;;
    portable) source=conda pins+=("${portable_pins[@]}") ;;
    wheel) source=present ;; # for pip, which must not change the system, and removes the build folder
    *=*) source=conda pins+=("$purpose") ;;
    *) echo "Usage: tools/setup.sh [test] [lint] [slurm] [conda] [portable] [PIN...]" >&2; exit 2 ;;
  esac
done

present() {
  if [[ $1 == *:* ]]; then
    command -v "${1#*:}" >/dev/null
  else
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
  fi
}

missing=()
for entry in "${wanted[@]}"; do
  present "$entry" || [[ " ${missing[*]} " == *" ${entry%:*} "* ]] || missing+=("${entry%:*}")
done

# Where mamba or conda is a shell function, these variables name its program.
conda=''
for program in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
  conda=$(type -P "$program") && break
done

install_debian_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "setup: installing ${missing[*]}"
  "${apt[@]}" update || echo "setup: some package lists could not be updated"
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Asks for a password only where that is the one way left.
can_use_apt() {
  command -v apt-get >/dev/null || return
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -z $conda && -t 0 ]] && sudo -v; }
}

install_conda_packages() {
  local packages stamp
  # An environment keeps its pins until others are given.
  if ((${#pins[@]} == 0)) && [[ -f $build/env/stamp ]]; then read -ra pins <"$build/env/stamp"; fi
  mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- *//p' environment.yml)
  stamp=$(echo "${pins[*]}"; pwd -P; echo "${packages[*]}")
  [[ $(cat "$build/env/stamp" 2>/dev/null) != "$stamp" ]] || return 0
  if [[ -z $conda ]]; then
    echo "setup: the build needs micromamba, mamba or conda on PATH, to install the packages of environment.yml." >&2
    echo "       None needs root, and on a cluster one is usually a module: try \`module avail conda\`." >&2
    ((${#missing[@]} == 0)) || echo "       Or, as root on Debian or Ubuntu: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  echo "setup: installing the packages of environment.yml into $build/env"
  # An environment works only where it was made, so the old one waits beside it until the new one is whole.
  rm -rf "$build/env.old"
  if [[ -f $build/env/stamp ]]; then mv "$build/env" "$build/env.old"; fi
  rm -rf "$build/env"
  mkdir -p "$build"
  trap 'rm -rf "$build/env"; [[ ! -d $build/env.old ]] || mv "$build/env.old" "$build/env"' EXIT
  "$conda" create --yes --quiet --prefix "$(cd "$build" && pwd -P)/env" --override-channels --channel conda-forge \
    "${packages[@]}" "${pins[@]}"
  trap - EXIT
  rm -rf "$build/env.old" "$build/CMakeCache.txt" # the cache names the last compilers
  echo "$stamp" >"$build/env/stamp"
  source tools/environment.sh
}

install_python_packages() {
  # A virtual environment does not survive a move, so the stamp holds its place too.
  local stamp venv=$build/venv
  stamp=$(pwd -P; cat tests/requirements.txt)
  [[ -x $venv/bin/python && $(cat "$venv/stamp" 2>/dev/null) == "$stamp" ]] && return
  echo "setup: installing the Python packages of tests/requirements.txt into $venv"
  rm -rf "$venv" # unlike venv's --clear, this spares what a link there points to
  python3 -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r tests/requirements.txt
  echo "$stamp" >"$venv/stamp"
}

if [[ $source == conda || -f $build/env/stamp ]]; then
  install_conda_packages
elif [[ $conda_prefix ]] || ((${#missing[@]} == 0)); then
  :
elif [[ $source == present ]]; then
  pins=("${portable_pins[@]}")
  install_conda_packages
elif can_use_apt; then
  install_debian_packages
else
  install_conda_packages
fi
[[ -z $python ]] || install_python_packages

if [[ -e /dev/nvidiactl || -e /dev/dxg ]] && ! PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}" >/dev/null; then
  cat <<'END'
setup: this machine has a GPU but no CUDA toolkit, so Perdure will be built for the CPU only.
       To use the GPU, put the nvcc of CUDA 12.4 or later on PATH (`module load cuda` on a cluster),
       or run `tools/setup.sh conda`, which installs one. Then build again.
END
fi
