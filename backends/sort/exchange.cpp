#include "sort/exchange.hpp"

#include <algorithm>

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

// For a range of two ranks. Removes and returns the piece that stays on this rank, and directs the
// other piece to the end of its receiver's output array.
Items keep_local_piece(const Level& level, int rank, Table<Piece>& pieces, Items sorted) {
  Items local = sorted.slice(0, 0);
  for (Piece& piece : pieces) {
    const std::size_t part = piece.peer - level.ranks.first;
    piece.target = level.first_position[part + 1] - level.first_position[part] - piece.length;
    if (piece.peer == rank) local = sorted.slice(piece.source, piece.source + piece.length);
  }
  std::erase_if(pieces, [&](const Piece& piece) { return piece.peer == rank; });
  return local;
}

}  // namespace

Runs exchange_items(Context& context, const Level& level, Table<Piece> pieces, const SortArgs& args,
                    const std::byte* sorted) {
  const int rank = context.transport.rank();
  const std::size_t size = args.in.size;
  Runs runs{};
  std::size_t expected = args.output().bytes();
  if (level.last && level.ranks.size() == 2) {
    runs.local = keep_local_piece(level, rank, pieces, {sorted, level.end.mine, size});
    runs.local_first = rank == level.ranks.first;
    expected -= runs.local->bytes();
  }
  measure_in_bytes(pieces, size);
  const auto record_run = [&](const Piece& piece) {
    if (runs.count < tuning::kMostRuns) runs.starts[runs.count] = piece.target / size;
    ++runs.count;
  };
  deliver(context, pieces, {Channel::items, {}, expected, record_run, sorted, args.out});
  const std::size_t listed = std::min(runs.count, tuning::kMostRuns);
  std::sort(runs.starts.begin(), runs.starts.begin() + listed);
  runs.starts[listed] = args.out_count;
  return runs;
}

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

}  // namespace tidesort
