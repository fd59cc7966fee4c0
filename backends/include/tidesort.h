/* tidesort: an exact, stable sort for distributed arrays.
 *
 * Exact: each rank ends with the number of items that it asked for.
 * Stable: equal keys keep their order by rank, then by position.
 * Memory: a sort adds one block of scratch, of max(count, out_count) * item_bytes, and tables from
 * the C++ heap, which include its buffers for messages. tidesort_set_max_scratch bounds their sum.
 * All is reserved before the input is touched.
 *
 * A collective call returns the same status on every rank, and an error leaves the input intact.
 * If MPI itself fails in the middle of a sort, all ranks are aborted with the cause, since the
 * other ranks could not be told. There is no global state; one context serves one thread at a time.
 */
#ifndef TIDESORT_H
#define TIDESORT_H

#include <mpi.h>

#include "tidesort_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tidesort_context tidesort_context;
typedef struct tidesort_order tidesort_order;

/* Collective. `options` may be NULL; wrong ones are reported by the first sort. */
tidesort_status tidesort_create(MPI_Comm comm, const tidesort_options* options,
                                tidesort_context** context);

/* The same for bindings: `comm` is a Fortran handle, as from mpi4py's Comm.py2f(). */
tidesort_status tidesort_create_fortran(int comm, const tidesort_options* options,
                                        tidesort_context** context);

/* Collective. Takes NULL too. */
void tidesort_destroy(tidesort_context* context);

/* Local. Describes the network for the context's later sorts. NULL restores the defaults. Wrong
 * values, and ranks that disagree, are reported by the next sort. */
void tidesort_set_network(tidesort_context* context, const tidesort_network* network);

/* Local. The most bytes that each later sort, order or move of this context may add on this rank:
 * its scratch and its tables, but not MPI's own memory, nor an order that was made before. 0 means
 * no limit. Ranks may have different limits, or none. The output never depends on them.
 *
 * A sort that has no room for its usual scratch makes an order of the keys, and then moves a slice
 * of every item at a time, in place. Besides the tables, that needs 2 * K + 8 + 4 * L bytes per
 * item, for L levels and keys of K bytes, rounded up to a multiple of 8. Callbacks need the same.
 * If a limit is too low, the call returns TIDESORT_NO_MEMORY, and its message names the least that
 * would do. */
void tidesort_set_max_scratch(tidesort_context* context, size_t bytes);

/* Collective. Sorts in place: each rank keeps its number of items. A NULL `key` is the unsigned
 * 64-bit integer at the start of the item. */
tidesort_status tidesort_sort(tidesort_context* context, void* items, size_t count,
                              size_t item_bytes, const tidesort_key* key);

/* Collective. Sorts into another distribution with the same total. `out` may overlap `items`;
 * where it does not, `items` is left as it was. */
tidesort_status tidesort_sort_into(tidesort_context* context, const void* items, size_t count,
                                   void* out, size_t out_count, size_t item_bytes,
                                   const tidesort_key* key);

/* Collective. As tidesort_sort_into, by a key of several fields. `extract` may be NULL. Otherwise
 * it is as in tidesort_key, and the fields' offsets count in the 256 bytes that it may write. */
tidesort_status tidesort_sort_by(tidesort_context* context, const void* items, size_t count,
                                 void* out, size_t out_count, size_t item_bytes,
                                 const tidesort_field* fields, size_t field_count,
                                 void (*extract)(const void* item, void* key, void* arg),
                                 void* arg);

/* Collective. Sorts `count` keys once, and keeps their order, by which any number of arrays can
 * then move. The keys are only read, and are not needed afterwards. `cuts` may be NULL. After an
 * error `*order` is NULL. An order keeps 4 bytes per item for each level, and 4 more. */
tidesort_status tidesort_order_create(tidesort_context* context, const tidesort_field* fields,
                                      size_t field_count, size_t count, const tidesort_cuts* cuts,
                                      tidesort_order** order);

/* Local. The number of items that this rank has in sorted order. */
size_t tidesort_order_count(const tidesort_order* order);

/* Collective, on the context that made the order. `items` has one item for each key that this rank
 * brought, and `out` gets its tidesort_order_count items in sorted order. An item has 1 byte to
 * 1 GiB. `out` may overlap `items`; where it does not, `items` is left as it was. Counts that are
 * not the order's are an error. */
tidesort_status tidesort_order_apply(tidesort_context* context, const tidesort_order* order,
                                     const void* items, size_t count, void* out, size_t out_count,
                                     size_t item_bytes);

/* Collective. The reverse: each item in sorted order goes back to where its key came from. */
tidesort_status tidesort_order_undo(tidesort_context* context, const tidesort_order* order,
                                    const void* items, size_t count, void* out, size_t out_count,
                                    size_t item_bytes);

/* Local. Takes NULL too, and may come after the context's end, or MPI's. */
void tidesort_order_destroy(tidesort_order* order);

/* Collective. Writes to `out`, on every rank, the item that a sort would put at each of `places`.
 * Places count from 0 over all ranks, may repeat or be in any order, and must be the same on every
 * rank. The items are only read, and `out` must not overlap them. A rank adds about 2 bytes per
 * item for up to 12 places and a key of up to 8 bytes, and up to 32 for more places. It may call
 * the allocator twice, and releases the first block before it asks for the second. */
tidesort_status tidesort_select(tidesort_context* context, const void* items, size_t count,
                                size_t item_bytes, const tidesort_key* key, const uint64_t* places,
                                size_t place_count, void* out);

/* Collective. The same for keys as an order takes them. It gives the items' global indices, which
 * count through the input by rank and then by position. `weights` may be NULL. Otherwise it has a
 * little-endian integer, float or double for each key, and that key fills ceil(weight / unit)
 * places in a row, of fewer than 2^62 in all. */
tidesort_status tidesort_select_indices(tidesort_context* context, const tidesort_field* fields,
                                        size_t field_count, size_t count,
                                        const tidesort_field* weights, double unit,
                                        const uint64_t* places, size_t place_count,
                                        uint64_t* indices);

/* Local. The cause of the last call's error, with the offending values; "" after a success. */
const char* tidesort_message(const tidesort_context* context);

/* Local. What this rank did in the last sort. */
tidesort_stats tidesort_last_stats(const tidesort_context* context);

/* Local. Fills the fields that fit in `stats->size`, and lowers that to the bytes it filled. */
void tidesort_last_network_stats(const tidesort_context* context, tidesort_network_stats* stats);

/* Collective. A count to ask for that follows the ranks' speeds: this rank worked on `count` items
 * for `seconds`, such as the `work_seconds` of its last sort. The results add up to the counts. */
size_t tidesort_share_by_speed(tidesort_context* context, size_t count, double seconds);

/* Local. The library's version, such as "0.1.0". */
const char* tidesort_version(void);

/* Local. For the Fortran module: the `elem_len` of a CFI_cdesc_t. */
size_t tidesort_fortran_element_bytes(const void* descriptor);

/* Local. The MPI whose header the library was built with, such as "Open MPI 4.1.4". */
const char* tidesort_built_with(void);

#ifdef __cplusplus
}
#endif

#endif
