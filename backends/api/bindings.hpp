// C functions that only the Python and Fortran bindings call, to keep within `max_scratch`.
#pragma once

#include "order/strips.hpp"
#include "tidesort.h"

extern "C" {

// Local. The binding holds this many bytes during the next call, which count toward its limit.
void tidesort_charge_binding(tidesort_context* context, size_t bytes);

// Collective. Whether any rank has a limit.
int tidesort_is_limited(tidesort_context* context);

// Collective. As tidesort_order_apply or tidesort_order_undo, for arrays that lie in strips.
tidesort_status tidesort_move_strips(tidesort_context* context, const tidesort_order* order,
                                     int undo, const tidesort::Strip* strips, size_t strip_count,
                                     size_t count, size_t out_count);

// Collective. Sorts such arrays by keys that are given as for tidesort_order_create.
tidesort_status tidesort_sort_strips(tidesort_context* context, const tidesort_field* fields,
                                     size_t field_count, size_t key_count,
                                     const tidesort::Strip* strips, size_t strip_count,
                                     size_t count, size_t out_count);
}
