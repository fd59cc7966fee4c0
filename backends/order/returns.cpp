#include "order/returns.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "sort/delivery.hpp"
#include "sort/layout.hpp"

namespace tidesort {

void Returns::run(Level& level, Items from, std::byte* to) {
  bool combined = run_wave(level, from, to);
  while (level.waves.advance(level)) {
    lay_out_wave(level);
    combined = run_wave(level, from, to) || combined;
  }
  if (combined) ++context_.transport.network_stats.combined_levels;
}

bool Returns::run_wave(Level& level, Items from, std::byte* to) {
  measure_in_bytes(level.pieces, from.size);
  std::uint64_t own = 0;
  for (const Piece& piece : level.pieces) own += piece.length;
  const bool combined = level.combiner.combine(level, nullptr, Channel::handovers);

  // A forwarder passes these on to its team, once they are in its buffer.
  pieces_.clear();
  std::uint64_t forwarded = 0;
  for (const Piece& piece : level.pieces) {
    if (piece.is_direct()) continue;
    pieces_.push_back(piece.reversed().next_hop());
    forwarded += piece.length;
  }
  const auto passed_on = static_cast<std::ptrdiff_t>(pieces_.size());

  const Stretch output{level.my_position, level.my_position + level.out_count};
  const auto keep = [&](const Piece& piece) { pieces_.push_back(piece.reversed()); };
  deliver(context_, level.pieces,
          {Channel::requests, {}, covered_by_wave(level, output) * from.size, keep});

  const auto to_forwarders =
      std::partition(pieces_.begin() + passed_on, pieces_.end(), std::mem_fn(&Piece::is_direct));
  const auto send = [&](std::span<Piece> pieces, const Exchange& exchange) {
    std::ranges::sort(pieces, {},
                      [](const Piece& piece) { return std::tuple(piece.peer, piece.target); });
    deliver(context_, pieces, exchange);
  };
  const auto ignore = [](const Piece&) {};
  std::byte* buffer = level.combiner.buffer();
  send({to_forwarders, pieces_.end()}, {Channel::team, {}, forwarded, ignore, from.data, buffer});
  send({pieces_.begin(), to_forwarders}, {Channel::items, {}, own, ignore, from.data, to, buffer});
  return combined;
}

}  // namespace tidesort
