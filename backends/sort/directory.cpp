#include "sort/directory.hpp"

#include <algorithm>

#include "sort/delivery.hpp"
#include "sort/layout.hpp"
#include "sort/levels.hpp"

namespace tidesort {
namespace {

// It tells the rank that asked of a piece that it is to send.
struct Reply {
  Piece piece;

  [[nodiscard]] Piece header(std::int64_t asker) const {
    return {
        piece.source, piece.target, piece.length, asker, 0, static_cast<std::int32_t>(piece.peer)};
  }
  static Reply of(const Piece& header) {
    return {{header.source, header.target, header.length, header.far_peer}};
  }
};

// Rejoins the pieces that a slot's edge split.
void rejoin(Table<Piece>& pieces) {
  std::ranges::sort(pieces, {}, &Piece::source);
  std::size_t kept = 0;
  for (const Piece piece : pieces) {
    if (kept > 0 && pieces[kept - 1].peer == piece.peer &&
        pieces[kept - 1].source + pieces[kept - 1].length == piece.source) {
      pieces[kept - 1].length += piece.length;
    } else {
      pieces[kept++] = piece;
    }
  }
  pieces.resize(kept);
}

}  // namespace

Directory::Directory(Context& context)
    : context_(context),
      requests_(context.meter()),
      claims_(context.meter()),
      replies_(context.meter()) {}

// No rank brings or asks for more than a slot's width, so a claim or a share spans two slots at
// most.
void Directory::reserve(std::size_t most_parts, std::size_t most_received) {
  requests_.reserve(2 * most_parts);
  claims_.reserve(most_received);
  replies_.reserve(2 * most_received);
}

// Each rank knows how many items the claims, the queries and the replies must cover, which tells it
// when each of those exchanges is complete.
void Directory::look_up(Level& level) {
  const std::size_t mine = level.my_part;
  const std::uint64_t part_end = level.first_position[mine + 1];
  const std::uint64_t slot = context_.transport.rank() - level.first_rank[mine];
  const std::uint64_t begin = std::min(part_end, level.first_position[mine] + slot * level.width);
  const std::uint64_t slot_items =
      covered_by_wave(level, {begin, std::min(part_end, begin + level.width)});
  collect_claims(level, slot_items);

  requests_.clear();
  std::uint64_t asked = 0;
  for (std::size_t part = 0; part < level.parts(); ++part) {
    asked += request(level, part, level.shares[part]);
  }
  replies_.clear();
  const auto on_query = [&](const Piece& header) { answer(Slice::of(header), header.peer); };
  deliver(context_, requests_, {Channel::queries, {}, slot_items, on_query});

  const auto keep = [&](const Piece& header) { level.pieces.push_back(Reply::of(header).piece); };
  deliver(context_, replies_, {Channel::replies, {}, asked, keep});
  rejoin(level.pieces);
}

std::uint64_t Directory::request(const Level& level, std::size_t part, Slice slice) {
  return split_at_slots(level, part, slice, [&](Slice inside, int keeper) {
    requests_.push_back(inside.header(keeper));
  });
}

void Directory::collect_claims(const Level& level, std::uint64_t slot_items) {
  requests_.clear();
  request(level, level.my_part, {0, level.my_position, level.out_count});
  claims_.clear();
  const auto keep = [&](const Piece& header) {
    claims_.emplace_back(Slice::of(header), header.peer);
  };
  deliver(context_, requests_, {Channel::claims, {}, slot_items, keep});
  std::ranges::sort(claims_, {}, [](const Claim& claim) { return claim.first.position; });
}

void Directory::answer(Slice query, std::int64_t asker) {
  auto claim = std::ranges::partition_point(
      claims_, [&](const Claim& each) { return each.first.end() <= query.position; });
  for (; claim != claims_.end() && claim->first.position < query.end(); ++claim) {
    const auto& [output, owner] = *claim;
    const std::uint64_t begin = std::max(output.position, query.position);
    const Reply reply{{query.offset + (begin - query.position),
                       output.offset + (begin - output.position),
                       std::min(output.end(), query.end()) - begin, owner}};
    replies_.push_back(reply.header(asker));
  }
}

}  // namespace tidesort
