// Moving an array by an order, or back: whole items at once, or a slice of every item at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "order/order.hpp"
#include "order/strips.hpp"

namespace tidesort {

enum class Move : std::uint8_t {
  apply,
  undo,
  deliver,  // Only the levels of `apply`, which leave the items for `Route::sources` to gather.
};

// Collective. Finds what a sort's survey does, for these counts of items of any size.
Survey survey_counts(Context& context, std::size_t count, std::size_t out_count);

// The ranks have agreed on the order, the move and the item size, and the arrays have the order's
// counts. A `width` is the bytes of each item that move at a time, and is the same on all ranks.
struct MoveArgs {
  const Route& route;
  const Survey& survey;
  Move move;
  const Strips& arrays;

  // Local. What the move takes. Of the route, these need only the counts, the levels and the shift.
  [[nodiscard]] std::size_t scratch_bytes(std::size_t width) const;
  [[nodiscard]] std::size_t table_bytes(Context& context, std::size_t width) const;

  // Collective. `scratch` lies in `block`, unless that is empty. All memory is reserved before the
  // arrays are touched.
  SortResult run(Context& context, std::size_t width, const Scratch& block,
                 std::byte* scratch) const;
};

// Collective. The whole of a move, within `max_scratch`.
SortResult move_items(Context& context, const Route& route, Move move, const Strips& arrays);

}  // namespace tidesort
