#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu: tools/setup.sh [test] [lint] [slurm]
# With no argument, only what a build needs. Python packages go into build/venv.
set -euo pipefail
cd "$(dirname "$0")/.."

# PACKAGE, or PACKAGE:PROGRAM where that program from any source will do.
wanted=(g++:g++ cmake:cmake ninja-build:ninja libhdf5-dev libaec-dev zlib1g-dev libtomlplusplus-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libxxhash-dev librandom123-dev libpng-dev libutfcpp-dev)
python=''
for purpose; do
  case $purpose in
    test) wanted+=(libgtest-dev libgmock-dev python3-venv lammps:lmp openmpi-bin:mpirun iproute2) python=yes
      # Ubuntu has no such browser, so there the report's tests that need one are skipped.
      if grep -qsx ID=debian /etc/os-release; then
        wanted+=(chromium-headless-shell:chromium-headless-shell fonts-dejavu-core)
      fi ;;
    lint) wanted+=(libgtest-dev libgmock-dev python3-venv git:git clang-format:clang-format
      clang-tidy:clang-tidy shellcheck:shellcheck) python=yes ;;
    slurm) wanted+=(slurmctld:slurmctld slurmd:slurmd slurm-client:sbatch munge:munged python3-venv) python=yes ;;
    *) echo "Usage: tools/setup.sh [test] [lint] [slurm]" >&2; exit 2 ;;
  esac
done

present() {
  if [[ $1 == *:* ]]; then
    command -v "${1#*:}" >/dev/null
  else
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
  fi
}

install_packages() {
  local entry missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  for entry in "${wanted[@]}"; do
    present "$entry" || [[ " ${missing[*]} " == *" ${entry%:*} "* ]] || missing+=("${entry%:*}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "setup: this is not Debian or Ubuntu; going on in the hope that you have the like of: ${missing[*]}"
    return
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "setup: as root, run: apt-get install ${missing[*]}" >&2; exit 1; }
    apt=(sudo "${apt[@]}")
  fi
  echo "setup: installing ${missing[*]}"
  "${apt[@]}" update || echo "setup: some package lists could not be updated"
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
  # A virtual environment does not survive a move, so the stamp holds its place too.
  local stamp
  stamp=$(pwd -P; cat tests/requirements.txt)
  [[ -x build/venv/bin/python && $(cat build/venv/stamp 2>/dev/null) == "$stamp" ]] && return
  echo "setup: installing the Python packages of tests/requirements.txt into build/venv"
  rm -rf build/venv # unlike venv's --clear, this spares what a link there points to
  python3 -m venv build/venv
  build/venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile -r tests/requirements.txt
  echo "$stamp" >build/venv/stamp
}

install_packages
[[ -z $python ]] || install_python_packages

if [[ -e /dev/nvidiactl || -e /dev/dxg ]] && ! PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}" >/dev/null; then
  cat <<'END'
setup: this machine has a GPU but no CUDA toolkit, so Perdure will be built for the CPU only.
       To use the GPU, install NVIDIA's CUDA Toolkit 13 (the package cuda-toolkit-13-0 in NVIDIA's
       repository, or `module load cuda` on a cluster), put nvcc on PATH, and run this again.
END
fi
