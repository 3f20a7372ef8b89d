#!/usr/bin/env bash
# Installs the working tree on the newest CPython and on the newest free-threaded one, both from
# conda-forge, and runs the tests that lean most on the interpreter. Arguments choose builds.
set -euo pipefail
cd "$(dirname "$0")/../.."
tests=(tests/test_{platforms,free_threading,cells,machine,csv,sparse,c_methods}.py)

(($#)) || set -- 3.15 3.14t
for version; do
  echo "== $version, at $SECONDS s"
  folder=$PWD/build/python-$version
  python=$folder/bin/python
  [[ -x $python ]] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    "python=${version%t}.*=*_cp${version/./}" pip
  "$python" -m pip install --quiet --no-compile --only-binary :all: \
    meson-python ninja patchelf cython numpy pytest hypothesis pandas psutil
  PATH=$folder/bin:$PATH "$python" -m pip install --quiet --no-compile --only-binary :all: \
    --no-build-isolation -Cbuild-dir="$folder-build" \
    -Csetup-args={-Dwerror=true,-Dopenmp=enabled,-Doptimization=1} .
  OMP_WAIT_POLICY=passive "$python" -m pytest --quiet -p no:cacheprovider \
    --basetemp "$folder-temp" "${tests[@]}"
done
