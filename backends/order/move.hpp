// Moving an array by an order, or back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "order/order.hpp"

namespace tidesort {

enum class Direction : std::uint8_t { apply, undo };

// Collective. The ranks have agreed on the order, the direction and the item size, and the arrays
// have the order's counts. `out` may overlap `in`. All memory is reserved before either is touched.
SortResult move_items(Context& context, const Route& route, Direction direction, Items in,
                      std::byte* out);

}  // namespace tidesort
