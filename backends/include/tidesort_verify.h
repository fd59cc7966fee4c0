/* A verifier for any distributed sort. It shares no code with tidesort's own sort.
 *
 *   tidesort_expectation expected = {tidesort_digest_items(items, n, size), n};
 *   my_sort(items, n);
 *   status = tidesort_verify(comm, items, n, size, &key, &expected, message);
 */
#ifndef TIDESORT_VERIFY_H
#define TIDESORT_VERIFY_H

#include <mpi.h>

#include "tidesort_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Local. It hashes every byte of each item, padding too. */
tidesort_digest tidesort_digest_items(const void* items, size_t count, size_t item_bytes);

/* Collective. Checks each rank's count, the order within and across ranks, that the items are
 * those that went in, and stability on request. Returns the same on every rank: TIDESORT_OK,
 * TIDESORT_WRONG or an error. `message` is NULL, or has TIDESORT_MESSAGE_BYTES for the cause. */
tidesort_status tidesort_verify(MPI_Comm comm, const void* items, size_t count, size_t item_bytes,
                                const tidesort_key* key, const tidesort_expectation* expected,
                                char* message);

/* Collective. The same for a key of several fields, given as for tidesort_sort_by. The fields may
 * have 256 bytes in all, and a float may also be a long double. */
tidesort_status tidesort_verify_by(MPI_Comm comm, const void* items, size_t count,
                                   size_t item_bytes, const tidesort_field* fields,
                                   size_t field_count,
                                   void (*extract)(const void* item, void* key, void* arg),
                                   void* arg, const tidesort_expectation* expected, char* message);

/* The same two for bindings: `comm` is a Fortran handle. */
tidesort_status tidesort_verify_fortran(int comm, const void* items, size_t count,
                                        size_t item_bytes, const tidesort_key* key,
                                        const tidesort_expectation* expected, char* message);
tidesort_status tidesort_verify_by_fortran(int comm, const void* items, size_t count,
                                           size_t item_bytes, const tidesort_field* fields,
                                           size_t field_count,
                                           void (*extract)(const void* item, void* key, void* arg),
                                           void* arg, const tidesort_expectation* expected,
                                           char* message);

#ifdef __cplusplus
}
#endif

#endif
