#!/usr/bin/env bash
# Cross-builds libcatclust with MinGW, and runs the native tests under Wine. Arguments choose tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=build/windows

meson setup --reconfigure $build --cross-file tests/native/mingw.ini \
  -Dpython=false -Dwerror=true -Dopenmp=enabled
ninja --quiet -k 0 -C $build

diff <(cat include/catclust/*.h | tr '\n' ' ' | grep -oP 'CATCLUST_API [\w *]+?\Kcatclust_\w+(?=\()' | sort) \
  <(x86_64-w64-mingw32-objdump -p $build/libcatclust-1.dll | grep -oP '^\s+\[ *\d+\] \K\w+$' | sort) ||
  { echo "The declarations (<) and the exports (>) differ." >&2 && exit 1; }

# Wine gets a folder of its own, installs nothing, and finds MinGW's runtime libraries.
folder_of() { dirname "$(realpath "$(x86_64-w64-mingw32-gcc-posix -print-file-name="$1")")"; }
export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export WINEPATH="$(folder_of libgomp-1.dll);$(folder_of libwinpthread-1.dll)" LC_ALL=C.UTF-8
trap 'wineserver --kill || true' EXIT # this folder's server alone
wineboot --init
meson test -C $build --verbose --num-processes 1 "$@"
