// Moving an array by an order, or back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "order/order.hpp"

namespace tidesort {

enum class Move : std::uint8_t {
  apply,
  undo,
  deliver,  // Only the levels of `apply`, which leave the items for `Route::sources` to gather.
};

// Collective. The ranks have agreed on the order, the move and the item size, and the arrays
// have the order's counts. `out` may overlap `in`. All memory is reserved before either is touched.
// `spare` serves as scratch, if it is not null. One array is enough for `Move::deliver`.
SortResult move_items(Context& context, const Route& route, Move move, Items in, std::byte* out,
                      std::byte* spare = nullptr);

}  // namespace tidesort
