// A sort within `max_scratch`. If there is no room for a second array, it makes an order of the
// keys, and then moves the items in slices. Both steps use one block:
//
//   the order    | places | the sort's scratch | records |
//   the move     | places | sources | a slice | a slice  |
#pragma once

#include "order/order.hpp"
#include "order/strips.hpp"

namespace tidesort {

// Collective. As `sort`, which runs unchanged if no rank has a limit, or if all have room for it.
SortResult sort_within_limit(Context& context, const SortArgs& args);

// Collective. The same for keys that lie apart from the items, as an order's do. This always makes
// an order. `agreement` has what the caller has checked.
SortResult sort_by_order(Context& context, const OrderArgs& keys, const Strips& arrays,
                         Agreement agreement);

}  // namespace tidesort
