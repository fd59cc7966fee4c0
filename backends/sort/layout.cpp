#include "sort/layout.hpp"

#include <algorithm>

#include "sort/delivery.hpp"

namespace tidesort {
namespace {

// The output of a range of ranks, divided into slots of equal width, one per rank.
struct Slots {
  Range ranks;
  std::uint64_t total;

  [[nodiscard]] std::uint64_t width() const { return (total + ranks.size() - 1) / ranks.size(); }

  [[nodiscard]] std::uint64_t width_of(int rank) const {
    const std::uint64_t start = std::min(total, width() * (rank - ranks.first));
    return std::min(width(), total - start);
  }

  // Splits `piece` at the slot boundaries, addresses each fragment to its slot's rank, and appends
  // the fragments to `pieces`. The target of `piece` is a position in the range's output.
  void address(Piece piece, Table<Piece>& pieces) const {
    while (piece.length > 0) {
      const std::uint64_t slot = piece.target / width();
      const std::uint64_t length = std::min(piece.length, (slot + 1) * width() - piece.target);
      pieces.push_back(
          {piece.source, piece.target, length, ranks.first + static_cast<std::int64_t>(slot)});
      piece = {piece.source + length, piece.target + length, piece.length - length, 0};
    }
  }
};

Table<Piece> exchange_headers(Context& context, Channel channel, Table<Piece> headers,
                              std::uint64_t expected) {
  Table<Piece> received(context.meter());
  deliver(context, headers,
          {channel, {}, expected, [&](const Piece& header) { received.push_back(header); }});
  return received;
}

// If ranks ask for different numbers of items, no rank can compute who owns an output position, and
// a table of all owners would grow with the number of ranks. So the table is distributed: each rank
// keeps the directory of its slot. Owners send it claims on their positions, and it replies to the
// senders' queries. Each rank knows how many items the messages of each step must cover, which
// tells it when the step is complete.
Table<Piece> query_directory(Context& context, const Level& level, Table<Piece> queries,
                             std::uint64_t out_count) {
  const Slots slots{level.ranks, level.end.total};
  const std::uint64_t my_slot = slots.width_of(context.transport.rank());

  Table<Piece> claims(context.meter());
  slots.address({0, level.my_position, out_count, 0}, claims);
  claims = exchange_headers(context, Channel::claims, std::move(claims), my_slot);
  std::sort(claims.begin(), claims.end(),
            [](const Piece& a, const Piece& b) { return a.target < b.target; });

  // In a reply, `source` is the owner's rank, and `target` is an offset in the owner's array.
  Table<Piece> replies(context.meter());
  const auto reply = [&](const Piece& query) {
    const std::uint64_t end = query.target + query.length;
    auto claim = std::partition_point(claims.begin(), claims.end(), [&](const Piece& each) {
      return each.target + each.length <= query.target;
    });
    for (; claim != claims.end() && claim->target < end; ++claim) {
      const std::uint64_t begin = std::max(claim->target, query.target);
      const std::uint64_t length = std::min(claim->target + claim->length, end) - begin;
      replies.push_back({static_cast<std::uint64_t>(claim->peer),
                         claim->source + (begin - claim->target), length, query.peer});
    }
  };
  deliver(context, queries, {Channel::queries, {}, my_slot, reply});

  Table<Piece> pieces =
      exchange_headers(context, Channel::replies, std::move(replies), level.end.mine);
  std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::pair(a.source, a.target) < std::pair(b.source, b.target);
  });
  return pieces;
}

// Turns the sorted replies into pieces to send, and rejoins those that a slot boundary split.
void replies_to_pieces(Table<Piece>& replies) {
  std::size_t kept = 0;
  std::uint64_t source = 0;
  for (const Piece reply : replies) {
    const auto owner = static_cast<std::int64_t>(reply.source);
    if (kept > 0 && replies[kept - 1].peer == owner) {
      replies[kept - 1].length += reply.length;
    } else {
      replies[kept++] = {source, reply.target, reply.length, owner};
    }
    source += reply.length;
  }
  replies.resize(kept);
}

}  // namespace

void lay_out(Context& context, Level& level, std::span<const Cut> cuts, std::uint64_t out_count) {
  const Slots slots{level.ranks, level.end.total};
  const bool single_ranks = level.parts() == static_cast<std::size_t>(level.ranks.size());
  Table<Piece>& pieces = level.pieces;
  pieces.clear();
  for (std::size_t part = 0; part < level.parts(); ++part) {
    const Cut& begin = cuts[part];
    const Cut& end = cuts[part + 1];
    const std::uint64_t length = end.mine - begin.mine;
    const std::uint64_t offset = end.lower - begin.lower;
    if (!single_ranks) {
      slots.address({begin.mine, level.first_position[part] + offset, length, 0}, pieces);
    } else if (length > 0) {
      pieces.push_back({begin.mine, offset, length, level.first_rank[part]});
    }
  }
  if (single_ranks) return;
  if (level.even) {
    for (Piece& piece : pieces) piece.target %= slots.width();
    return;
  }
  pieces = query_directory(context, level, std::move(pieces), out_count);
  replies_to_pieces(pieces);
}

}  // namespace tidesort
