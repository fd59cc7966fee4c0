#!/usr/bin/env bash
# Finds the system software that tidesort needs, and installs what is missing.
# With arguments, does the same for those Debian packages alone.
set -euo pipefail

has() { command -v "$1" >/dev/null; }

has_header() {
    local folder
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
    for folder in "${prefixes[@]}"; do
        [ -n "$folder" ] && [ -e "$folder/include/$1" ] && return
    done
    echo "#if !__has_include(<$1>)
#error
#endif" | "${CXX:-c++}" -x c++ -E - >/dev/null 2>&1
}

has_package() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

needed=()
optional=()
if [ $# -gt 0 ]; then
    for package; do has_package "$package" || needed+=("$package"); done
else
    has "${CXX:-c++}" || needed+=(g++)
    has cmake || needed+=(cmake)
    # A Cray has no MPI wrapper of its own: its compiler brings the header.
    has mpicxx || has_header mpi.h || needed+=(libopenmpi-dev openmpi-bin)
    has_header hwy/contrib/sort/vqsort.h || needed+=(libhwy-dev)
    has_header nlohmann/json.hpp || needed+=(nlohmann-json3-dev)
    "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || needed+=(python3-venv)
    has smpicxx || optional+=(libsimgrid-dev)
    has_header gtest/gtest.h || optional+=(libgtest-dev)
    has "${FC:-gfortran}" || optional+=(gfortran)
    has pkg-config || optional+=(pkg-config)
    has shellcheck || optional+=(shellcheck)
    has clang-tidy || optional+=(clang-tidy)
    has clang-format || optional+=(clang-format)
fi
missing=("${needed[@]}" "${optional[@]}")
[ ${#missing[@]} -gt 0 ] || exit 0

install() {
    local as_root=()
    has apt-get || return
    if [ "$(id -u)" != 0 ]; then
        has sudo || return
        # Optional packages are not worth a password prompt.
        [ ${#needed[@]} -gt 0 ] || sudo -n true 2>/dev/null || return
        as_root=(sudo)
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

install && exit 0
if [ ${#optional[@]} -gt 0 ]; then
    echo "Going on without these, which serve simulation, Fortran, C++ tests and lint: ${optional[*]}"
fi
if [ ${#needed[@]} -gt 0 ]; then
    echo "Install these, or load modules that provide them (Debian's names): ${needed[*]}" >&2
    exit 1
fi
