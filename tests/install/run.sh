#!/usr/bin/env bash
# Installs the committed tree in each supported way, outside the checkout, and uses the result.
# Arguments choose stages. Later ones need `wheel`, so set WORK to a folder to keep it between runs.
set -euo pipefail
root=$(git rev-parse --show-toplevel)
checks=$root/tests/install
python=$(command -v python) # the one with pip, whatever a stage puts on the PATH
work=${WORK:-$(mktemp -d)}
[[ -v WORK ]] || trap 'rm -rf "$work"' EXIT
cd "$work"
export CCACHE_BASEDIR=${TMPDIR:-/tmp} # pip builds in a new folder each time
rm -rf source
git clone --quiet "$root" source

# Shows a command's output only if it fails.
quietly() { "$@" >log 2>&1 || { cat log && return 1; }; }
fail() { echo "$*" >&2 && exit 1; }

# An environment holds nothing but what is asked for, not even pip.
create() { python -m venv --clear --without-pip "$1"; }
add() { quietly "$python" -m pip --python "$1" install --no-compile "${@:2}"; }

try() {
  create "$1"
  add "$1" "$2"
  "$1/bin/python" "$checks/main_job.py"
}

# `build` makes an sdist, and then the wheel from that.
stage_wheel() {
  rm -rf dist repaired
  create tools
  add tools pip build auditwheel patchelf
  quietly tools/bin/python -m build --outdir dist source
  PATH=$work/tools/bin:$PATH quietly auditwheel repair --wheel-dir repaired dist/*.whl
  ls repaired
  try from-wheel repaired/*.whl
}

stage_sdist() { try from-sdist dist/*.tar.gz; }
stage_git() { try from-git "git+file://$work/source"; }

stage_cython() {
  add from-wheel meson-python ninja cython
  PATH=$work/from-wheel/bin:$PATH add from-wheel --no-build-isolation --no-index source/examples/cython
  from-wheel/bin/python "$checks/check_examples.py" cython
  if readelf --dynamic from-wheel/lib/*/site-packages/gower_rows.*.so | grep 'NEEDED.*\(catclust\|gomp\)'; then
    fail "The Cython example must link to nothing of catclust's."
  fi
}

# The headers declare exactly what the library exports, and its threads share no state.
check_symbols() {
  diff <(cat "$1"/include/catclust/*.h | tr '\n' ' ' | grep -oP 'CATCLUST_API [\w *]+?\Kcatclust_\w+(?=\()' | sort) \
    <(nm --dynamic --defined-only --format=just-symbols "$1/lib/libcatclust.so" | sort) ||
    fail "The declarations (<) and the exports (>) differ."
  if objdump --syms "$1-build/src/core/libcatclust_core.a" |
    grep -P ' O \.(bss|data)(?!\.rel\.ro)'; then
    fail "The core must have no writable globals."
  fi
}

# Builds and installs libcatclust, runs the native tests, and uses it from C and from C++.
library() {
  local prefix=$work/$1 cc=$2 cxx=$3 openmp=$4 flags
  rm -rf "$prefix" "$prefix-build"
  CC="$(command -v ccache) $cc" quietly meson setup "$prefix-build" source --prefix "$prefix" \
    --libdir lib -Dpython=false -Dwerror=true -Dopenmp="$openmp"
  quietly meson install -C "$prefix-build"
  quietly meson test -C "$prefix-build" --print-errorlogs
  check_symbols "$prefix"
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs catclust)
  flags+=(-Wall -Wextra -pedantic -Werror "-Wl,-rpath,$prefix/lib")
  "$cxx" -std=c++11 "$checks/from_cxx.cpp" -o from-cxx "${flags[@]}"
  local threads=$(OMP_NUM_THREADS=3 ./from-cxx)
  [[ $openmp/$threads =~ ^(enabled/3|disabled/1)$ ]] || fail "OpenMP is $openmp; threads: $threads."
  "$cc" -std=c11 source/examples/c/cluster.c -o cluster "${flags[@]}" -lm
  ./cluster | from-wheel/bin/python "$checks/check_examples.py" c
  "$cc" -std=c11 source/examples/c/score.c -o score "${flags[@]}"
  from-wheel/bin/python "$checks/check_examples.py" score
  # A program of the first release, built on that release's headers, runs with today's library.
  "$cc" -std=c11 -I"$checks/released" "$checks/released/cluster.c" -o released "${flags[@]}" -lm
  ./released | from-wheel/bin/python "$checks/check_examples.py" c
}

stage_gcc() { library with-gcc gcc g++ enabled; }
stage_clang() { library with-clang clang clang++ enabled; }
stage_serial() { library serial gcc g++ disabled; }

(($#)) || set -- wheel cython sdist git gcc clang serial
for stage; do
  echo "== $stage, at $SECONDS s"
  "stage_$stage"
done
