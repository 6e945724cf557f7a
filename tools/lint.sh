#!/usr/bin/env bash
# Checks layout, format and style: tools/lint.sh [quick] [FILE...]
# `quick` leaves out clang-tidy. Without files, everything that git does not ignore is checked.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)

quick=''
if [[ ${1:-} == quick ]]; then quick=yes; shift; fi
unity=ON # for the whole tree, so that headers are parsed once a folder
if (($#)); then unity=OFF listing=$(realpath -e --relative-to="$root" -- "$@"); fi
cd "$root"
tools/setup.sh lint
source tools/environment.sh
(($#)) || listing=$(git ls-files --cached --others --exclude-standard)

cpp=() shell=() python=() typed=()
while read -r file; do
  [[ -f $file ]] || continue
  case $file in
    *.cpp | *.hpp | *.cu | *.cuh | runtime/*.c) cpp+=("$file") ;;
    tests/*.py) python+=("$file") ;;
    *.py) python+=("$file") typed+=("$file") ;;
    *.sh | *.bash) shell+=("$file") ;;
    *) if head -n 1 "$file" | grep -qaE '^#!.*\b(ba)?sh$'; then shell+=("$file"); fi ;;
  esac
done <<<"$listing"

failed=()
# check LIST COMMAND...: runs the command on the files in the named list, if there are any.
check() {
  local -n files=$1
  shift
  ((${#files[@]})) || return 0
  echo "lint: ${*##*/} (${#files[@]} files)"
  "$@" "${files[@]}" || failed+=("${1##*/}")
}

# Headers are checked through the sources that include them, and .cu files as plain C++, which those
# in a cuda/ folder are not.
# shellcheck disable=SC2317 # called through check
clang_tidy() {
  CMAKE_GENERATOR=Ninja cmake -S . -B build/lint -DPERDURE_CUDA=OFF -DPERDURE_UNITY=$unity \
    -DPERDURE_TOOLS_BATCH=1 -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null || return
  local file cuda=/usr/local/cuda/include
  {
    [[ $unity == OFF ]] || sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json | sort -u
    for file; do
      case $file in
        *.hpp | *.cuh | *.c | */cuda/*.cu) ;;
        */cuda/*) if [[ -d $cuda ]]; then echo "$file"; fi ;; # borrows a neighbour's flags
        *) [[ $unity == ON ]] || echo "$file" ;;
      esac
    done
  } | xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build/lint --config-file=.clang-tidy --quiet --extra-arg=-w \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-isystem$cuda
}

if ((${#cpp[@]})); then
  echo "lint: check_layout.py (the whole tree)"
  build/venv/bin/python tools/check_layout.py || failed+=(check_layout.py)
fi
check cpp clang-format --dry-run --Werror
check shell shellcheck --external-sources
check python build/venv/bin/ruff check --quiet
check python build/venv/bin/ruff format --diff --quiet
check typed build/venv/bin/mypy
[[ $quick ]] || check cpp clang_tidy

((${#failed[@]} == 0)) || { echo "lint: failed: ${failed[*]}" >&2; exit 1; }
