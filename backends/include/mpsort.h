/* MP-sort's C interface, implemented by tidesort. The result is also stable.
 *
 * radix(item, key_out, arg) writes an unsigned little-endian key of `rsize` bytes, at most 256.
 * These functions return nothing, so an error prints its cause and aborts all ranks. */
#ifndef TIDESORT_MPSORT_H
#define TIDESORT_MPSORT_H

/* radix_sort and mpsort_omp need no MPI. */
#if defined(__has_include)
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif
#endif

#include "tidesort_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*mpsort_radix)(const void* item, void* key_out, void* arg);

/* Local. */
void radix_sort(void* base, size_t nmemb, size_t size, mpsort_radix radix, size_t rsize, void* arg);

/* Local. The same as radix_sort: its threads are those of the options below, and not OpenMP's. */
void mpsort_omp(void* base, size_t nmemb, size_t size, mpsort_radix radix, size_t rsize, void* arg);

/* Local, and not in MP-sort: the allocator, threads and levels of later calls through this
 * header. NULL restores the defaults. */
void mpsort_use_tidesort_options(const tidesort_options* options);

/* Local, and not in MP-sort: the most bytes that each later sort through this header may add on
 * this rank. 0 means no limit. See tidesort_set_max_scratch in tidesort.h. */
void mpsort_set_max_scratch(size_t bytes);

#ifdef MPI_VERSION

/* Hints. They are remembered and change nothing: the exchange is always sparse, and small inputs
 * need no path of their own. */
#define MPSORT_DISABLE_SPARSE_ALLTOALLV (1 << 1)
#define MPSORT_DISABLE_GATHER_SORT (1 << 3)
#define MPSORT_REQUIRE_GATHER_SORT (1 << 4)
#define MPSORT_REQUIRE_SPARSE_ALLTOALLV (1 << 6)

void mpsort_mpi_set_options(int options);
void mpsort_mpi_unset_options(int options);
int mpsort_mpi_has_options(int options);

/* Collective. */
void mpsort_mpi_impl(void* base, size_t nmemb, size_t elsize, mpsort_radix radix, size_t rsize,
                     void* arg, MPI_Comm comm, int line, const char* file);
void mpsort_mpi_newarray_impl(void* base, size_t nmemb, void* out, size_t outnmemb, size_t elsize,
                              mpsort_radix radix, size_t rsize, void* arg, MPI_Comm comm, int line,
                              const char* file);

#define mpsort_mpi(base, nmemb, elsize, radix, rsize, arg, comm) \
  mpsort_mpi_impl(base, nmemb, elsize, radix, rsize, arg, comm, __LINE__, __FILE__)
#define mpsort_mpi_newarray(base, nmemb, out, outnmemb, elsize, radix, rsize, arg, comm)          \
  mpsort_mpi_newarray_impl(base, nmemb, out, outnmemb, elsize, radix, rsize, arg, comm, __LINE__, \
                           __FILE__)

/* Local. Prints this rank's phases in the last sort, under MP-sort's timer names. */
void mpsort_mpi_report_last_run(void);

/* Local; from MP-Gadget's copy. The timers need no memory here, so both only clear them. */
void mpsort_setup_timers(int ntimers);
void mpsort_free_timers(void);

#endif

#ifdef __cplusplus
}
#endif

#endif
