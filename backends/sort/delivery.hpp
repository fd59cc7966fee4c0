// Getting pieces to their receivers.
#pragma once

#include <cstddef>
#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

// Converts the pieces' offsets and lengths from items to bytes. A piece that is too long for one
// message is split at an item boundary.
void measure_in_bytes(Table<Piece>& pieces, std::size_t item_bytes);

// Runs `exchange` with `pieces`, which it overwrites. Pieces for this rank are handled locally.
void deliver(Context& context, std::span<Piece> pieces, Exchange exchange);

// Collective over the level's ranks. Moves `level.pieces`, which count items, and those of any
// later waves, from `exchange.from` to their receivers' `exchange.to`. The receiver's `on_header`
// is called for each piece, in any order, with its target and length in bytes. A very long piece
// may arrive as several.
void deliver_items(Context& context, Level& level, std::size_t item_bytes, Exchange exchange);

}  // namespace tidesort
