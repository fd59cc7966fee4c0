#include "sort/exchange.hpp"

#include <algorithm>

#include "sort/delivery.hpp"

namespace tidesort {
namespace {

// Only a single thread, in the last phase, can read a piece from scratch. Threads and later levels
// need all of scratch to collect their buckets.
Kept piece_to_keep(const Level& level, Partition& partition) {
  const Slice& mine = level.shares[level.my_part];
  if (!level.last || partition.sorters().size() > 1 || mine.count == 0) return {};
  return {partition.items().slice(mine.offset, mine.offset + mine.count), mine.offset,
          mine.position - level.my_position};
}

}  // namespace

std::span<const std::size_t> exchange_items(Context& context, Level& level, const SortArgs& args,
                                            Partition& partition, std::span<std::size_t> starts) {
  const std::size_t size = args.in.size;
  std::size_t arrived = 0;
  const auto record = [&](const Piece& piece) {
    if (arrived < starts.size()) starts[arrived] = piece.target / size;
    ++arrived;
  };
  context.kept = piece_to_keep(level, partition);
  Exchange exchange{Channel::items,      {},      args.output().bytes(), record,
                    partition.scratch(), args.out};
  exchange.keeps_own = context.kept.items.count > 0;
  deliver_items(context, level, size, exchange);
  if (arrived >= starts.size()) return {};
  std::ranges::sort(starts.first(arrived));
  starts[arrived] = args.out_count;
  return starts.first(arrived + 1);
}

}  // namespace tidesort
