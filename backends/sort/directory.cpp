#include "sort/directory.hpp"

#include <algorithm>

#include "sort/delivery.hpp"
#include "sort/layout.hpp"
#include "sort/levels.hpp"

namespace tidesort {
namespace {

// Addresses the replies to the owners that they name, and rejoins those that a slot's edge split.
void replies_to_pieces(Table<Piece>& replies) {
  std::sort(replies.begin(), replies.end(),
            [](const Piece& a, const Piece& b) { return a.source < b.source; });
  std::size_t kept = 0;
  for (const Piece reply : replies) {
    if (kept > 0 && replies[kept - 1].peer == reply.far_peer) {
      replies[kept - 1].length += reply.length;
    } else {
      replies[kept++] = {reply.source, reply.target, reply.length, reply.far_peer};
    }
  }
  replies.resize(kept);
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

// Each rank knows how many items the messages of each step must cover, which tells it when the step
// is complete.
void Directory::look_up(Level& level) {
  const std::size_t mine = level.my_part;
  const std::uint64_t part_end = level.first_position[mine + 1];
  const std::uint64_t slot = context_.transport.rank() - level.first_rank[mine];
  const std::uint64_t begin = std::min(part_end, level.first_position[mine] + slot * level.width);
  const std::uint64_t slot_items =
      level.waves.clip(mine, {begin, std::min(part_end, begin + level.width)}).length();
  collect_claims(level, slot_items);

  requests_.clear();
  std::uint64_t asked = 0;
  for (std::size_t part = 0; part < level.parts(); ++part) {
    asked += split_at_slots(level, part, level.shares[part], requests_);
  }
  replies_.clear();
  deliver(context_, requests_,
          {Channel::queries, {}, slot_items, [&](const Piece& query) { answer(query); }});

  const auto keep = [&](const Piece& reply) { level.pieces.push_back(reply); };
  deliver(context_, replies_, {Channel::replies, {}, asked, keep});
  replies_to_pieces(level.pieces);
}

void Directory::collect_claims(const Level& level, std::uint64_t slot_items) {
  requests_.clear();
  split_at_slots(level, level.my_part, {0, level.my_position, level.out_count, 0}, requests_);
  claims_.clear();
  const auto keep = [&](const Piece& claim) { claims_.push_back(claim); };
  deliver(context_, requests_, {Channel::claims, {}, slot_items, keep});
  std::sort(claims_.begin(), claims_.end(),
            [](const Piece& a, const Piece& b) { return a.target < b.target; });
}

// In a reply, `far_peer` is the owner, and `target` is an offset in the owner's array.
void Directory::answer(const Piece& query) {
  const std::uint64_t end = query.target + query.length;
  auto claim = std::partition_point(claims_.begin(), claims_.end(), [&](const Piece& each) {
    return each.target + each.length <= query.target;
  });
  for (; claim != claims_.end() && claim->target < end; ++claim) {
    const std::uint64_t begin = std::max(claim->target, query.target);
    const std::uint64_t length = std::min(claim->target + claim->length, end) - begin;
    replies_.push_back({query.source + (begin - query.target),
                        claim->source + (begin - claim->target), length, query.peer, 0,
                        static_cast<std::int32_t>(claim->peer)});
  }
}

}  // namespace tidesort
