#include "sort/exchange.hpp"

#include <algorithm>

#include "sort/delivery.hpp"

namespace tidesort {

std::span<const std::size_t> exchange_items(Context& context, Level& level, const SortArgs& args,
                                            const std::byte* scratch,
                                            std::span<std::size_t> starts) {
  const std::size_t size = args.in.size;
  std::size_t arrived = 0;
  const auto record = [&](const Piece& piece) {
    if (arrived < starts.size()) starts[arrived] = piece.target / size;
    ++arrived;
  };
  deliver_items(context, level, size,
                {Channel::items, {}, args.output().bytes(), record, scratch, args.out});
  if (arrived >= starts.size()) return {};
  std::ranges::sort(starts.first(arrived));
  starts[arrived] = args.out_count;
  return starts.first(arrived + 1);
}

}  // namespace tidesort
