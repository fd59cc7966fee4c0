#include "sort/exchange.hpp"

#include <algorithm>

#include "sort/delivery.hpp"

namespace tidesort {
namespace {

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

Runs exchange_items(Context& context, Level& level, const SortArgs& args, const std::byte* sorted) {
  const int rank = context.transport.rank();
  const std::size_t size = args.in.size;
  Runs runs{};
  std::size_t expected = args.output().bytes();
  if (level.last && level.ranks.size() == 2) {
    runs.local = keep_local_piece(level, rank, level.pieces, {sorted, level.end.mine, size});
    runs.local_first = rank == level.ranks.first;
    expected -= runs.local->bytes();
  }
  const auto record_run = [&](const Piece& piece) {
    if (runs.count < tuning::kMostRuns) runs.starts[runs.count] = piece.target / size;
    ++runs.count;
  };
  deliver_items(context, level, size, {Channel::items, {}, expected, record_run, sorted, args.out});
  const std::size_t listed = std::min(runs.count, tuning::kMostRuns);
  std::sort(runs.starts.begin(), runs.starts.begin() + listed);
  runs.starts[listed] = args.out_count;
  return runs;
}

}  // namespace tidesort
