#include "sort/delivery.hpp"

#include <algorithm>

#include "sort/layout.hpp"
#include "sort/thread_pool.hpp"

namespace tidesort {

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

void deliver(Context& context, std::span<Piece> pieces, Exchange exchange) {
  const int rank = context.transport.rank();
  const auto for_me = [&](const Piece& piece) { return piece.peer == rank; };
  for (const Piece& piece : pieces) {
    if (!for_me(piece)) continue;
    if (exchange.has_payload() && !exchange.keeps_own) {
      context.work(Work::copy, piece.length, [&] {
        copy_items(context.pool, {exchange.source_of(piece), piece.length, 1},
                   exchange.to + piece.target);
      });
    }
    exchange.expected -= piece.length;
    exchange.on_header(piece);
  }
  pieces = {pieces.begin(), std::remove_if(pieces.begin(), pieces.end(), for_me)};
  // Each rank starts with a different receiver, so that they do not all send to one at once.
  if (!pieces.empty()) {
    auto first = pieces.begin() + static_cast<std::ptrdiff_t>(rank % pieces.size());
    while (first != pieces.begin() && first[-1].peer == first->peer) --first;
    std::rotate(pieces.begin(), first, pieces.end());
  }
  exchange.pieces = pieces;
  context.transport.exchange(exchange);
}

void deliver_items(Context& context, Level& level, std::size_t item_bytes, Exchange exchange) {
  const Callback<Piece> on_header = exchange.on_header;
  if (level.packs) exchange.packed_bytes = tuning::kMostPackedBytes;
  exchange.on_header = [&](const Piece& piece) {
    // The transport copies a long packed payload at both ends. That is only charged here.
    if (piece.length > tuning::kPackedBytes && piece.length <= exchange.packed_bytes &&
        piece.peer != context.transport.rank()) {
      context.work(Work::copy, 2 * piece.length, [] {});
    }
    on_header(piece.is_direct()
                  ? piece
                  : Piece{piece.far_offset, piece.target, piece.length, piece.far_peer});
  };
  exchange.forwarded = level.combiner.buffer();
  const Stretch output{level.my_position, level.my_position + level.out_count};
  bool combined = false;
  for (;;) {
    if (level.waves.several()) {
      exchange.expected = covered_by_wave(level, output) * item_bytes;
    }
    measure_in_bytes(level.pieces, item_bytes);
    combined = level.combiner.combine(level, exchange.from) || combined;
    deliver(context, level.pieces, exchange);
    if (!level.waves.advance(level)) break;
    lay_out_wave(level);
  }
  context.transport.network_stats.combined_levels += combined ? 1 : 0;
}

}  // namespace tidesort
