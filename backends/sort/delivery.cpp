#include "sort/delivery.hpp"

#include <algorithm>
#include <utility>

#include "sort/thread_pool.hpp"

namespace tidesort {
namespace {

// Converts the pieces' offsets and lengths from items to bytes. A piece that is too long for one
// message is split at an item boundary.
void measure_in_bytes(Table<Piece>& pieces, std::size_t item_bytes) {
  const std::uint64_t longest = tuning::kLongestMessage / item_bytes * item_bytes;
  for (Piece& piece : pieces) {
    piece = {piece.source * item_bytes, piece.target * item_bytes, piece.length * item_bytes,
             piece.peer};
  }
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Piece whole = pieces[index];
    if (whole.length <= longest) continue;
    pieces[index].length = longest;
    pieces.push_back(
        {whole.source + longest, whole.target + longest, whole.length - longest, whole.peer});
  }
}

}  // namespace

void deliver(Context& context, Table<Piece>& pieces, Exchange exchange) {
  const int rank = context.transport.rank();
  const auto for_me = [&](const Piece& piece) { return piece.peer == rank; };
  for (const Piece& piece : pieces) {
    if (!for_me(piece)) continue;
    if (exchange.has_payload()) {
      context.work(Work::copy, piece.length, [&] {
        copy_items(context.pool, {exchange.from + piece.source, piece.length, 1},
                   exchange.to + piece.target);
      });
    }
    exchange.expected -= piece.length;
    exchange.on_header(piece);
  }
  std::erase_if(pieces, for_me);
  // Each rank starts with a different piece, so that they do not all send to one receiver at once.
  if (!pieces.empty()) {
    const auto first = static_cast<std::ptrdiff_t>(rank % pieces.size());
    std::rotate(pieces.begin(), pieces.begin() + first, pieces.end());
  }
  exchange.pieces = pieces;
  context.transport.exchange(exchange);
}

void deliver_items(Context& context, Level& level, std::size_t item_bytes, Exchange exchange) {
  measure_in_bytes(level.pieces, item_bytes);
  deliver(context, level.pieces, std::move(exchange));
}

}  // namespace tidesort
