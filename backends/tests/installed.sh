#!/usr/bin/env bash
# Installs the library, moves it, and builds and runs the examples against it in each way.
# Usage: installed.sh BUILD MPICXX MPIEXEC [MPIFORT]
set -euo pipefail
build=$1 mpicxx=$2 mpiexec=$3 mpifort=${4:-}
mpicc=${mpicxx/mpicxx/mpicc}
examples=$(cd "$(dirname "$0")/../../examples" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix first >/dev/null
mv first prefix

cmake -S "$examples" -B by-cmake -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DMPI_C_COMPILER="$mpicc" -DMPI_CXX_COMPILER="$mpicxx"
cmake --build by-cmake

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
read -ra flags < <(pkg-config --cflags --libs tidesort)
"$mpicc" -std=c99 -Wall -Wextra -Werror "$examples/mpsort.c" "${flags[@]}" \
  -Wl,-rpath,"$work/prefix/lib" -o shared

for program in by-cmake/{sort,order}_{c,cpp} by-cmake/mpsort_static shared; do
  "$mpiexec" -n 3 "./$program" | grep 'verified on 3 ranks'
done

if [ -x "$mpifort" ]; then
  read -ra flags < <(pkg-config --cflags --libs tidesort-fortran)
  "$mpifort" "$examples/fortran/order.f90" "${flags[@]}" -Wl,-rpath,"$work/prefix/lib" -o order
  cmake -S "$examples/fortran" -B fortran -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DMPI_Fortran_COMPILER="$mpifort"
  cmake --build fortran
  for program in order fortran/order; do
    "$mpiexec" -n 3 "./$program" | grep 'verified on 3 ranks'
  done
fi

rm prefix/lib/libtidesort.so*
read -ra flags < <(pkg-config --static --cflags --libs tidesort)
"$mpicc" "$examples/mpsort.c" "${flags[@]}" -o static
"$mpiexec" -n 3 ./static | grep 'verified on 3 ranks'
