#include "sort/combining.hpp"

#include <algorithm>
#include <functional>

#include "sort/delivery.hpp"
#include "sort/levels.hpp"

namespace tidesort {
namespace {

using tuning::kMostForwardedBytes;

static_assert((kMostForwardedBytes + 1) * tuning::kMostBundled <= UINT32_MAX);

// Consecutive parts share a forwarder, so that a rank's pieces for it make one bundle.
int forwarder_of(const Level& level, Range team, std::size_t part) {
  const auto forwarders = std::min<std::uint64_t>(level.combining.team.forwarders, team.size());
  return team.first + static_cast<int>(part * forwarders / level.parts());
}

}  // namespace

// There is room for half as much again as evenly spread keys need, and for a few more items, since
// small counts vary most.
Combining Combining::of(const Sizes& sizes, std::uint64_t parts) {
  const Team team = team_for(sizes, parts);
  const std::uint64_t served = (parts + team.forwarders - 1) / team.forwarders;
  const std::uint64_t items = team.ranks * sizes.items * served / parts * 3 / 2 + team.ranks;
  const std::uint64_t pieces = team.ranks * (served + 2) + 2 * served;
  return {team, std::min(items * sizes.item_bytes, kMostForwardedBytes),
          std::min({pieces, items, kMostForwardedBytes / sizeof(Piece)})};
}

Range Combining::team_of(int rank, Range node) const {
  const auto width = static_cast<int>(team.ranks);
  const int first = rank - (rank - node.first) % width;
  return {first, std::min(first + width, node.end)};
}

bool Combining::is_forwarder(int rank, Range node) const {
  const Range ranks = team_of(rank, node);
  return ranks.size() > 1 && rank < ranks.first + static_cast<int>(team.forwarders);
}

Combiner::Combiner(Context& context, Range node)
    : context_(context), node_(node), loads_(context.meter()) {}

Combiner::~Combiner() {
  if (context_.transport.symmetric_buffer() != nullptr) {
    context_.meter()->remove(bytes_);
  } else if (bytes_ > 0) {
    context_.meter()->deallocate(buffer_, bytes_);
  }
}

void Combiner::reserve(std::size_t most_parts, std::size_t bytes) {
  loads_.reserve(4 * most_parts);
  buffer_ = context_.transport.symmetric_buffer();
  if (buffer_ != nullptr) {
    context_.meter()->add(bytes);
  } else if (bytes > 0) {
    buffer_ = static_cast<std::byte*>(context_.meter()->allocate(bytes));
  }
  bytes_ = bytes;
}

bool Combiner::leaves_node(const Piece& piece) const {
  return piece.peer < node_.first || piece.peer >= node_.end;
}

// All ranks of the team see the same totals, and so make the same choices. Afterwards the first
// entries of `loads_` describe this rank's pieces for each part: where they start in the buffer of
// the forwarder, and their number, which is 0 if they go directly.
Combiner::Assignment Combiner::assign_parts(const Level& level, Range team) {
  const std::size_t parts = level.parts();
  loads_.assign(4 * parts, {});
  for (const Piece& piece : level.pieces) {
    if (!leaves_node(piece)) continue;
    Load& load = loads_[level.part_of(piece.peer)];
    load.bytes = std::min(load.bytes + piece.length, kMostForwardedBytes + 1);
    ++load.pieces;
  }
  const auto add = [](Load a, Load b) { return Load{a.bytes + b.bytes, a.pieces + b.pieces}; };
  const std::span loads(loads_);
  const Scan<Load> scan =
      Tree(context_.transport, team).scan(loads.first(parts), loads.subspan(parts), add);

  Assignment assignment{};
  Load used{};
  for (std::size_t part = 0; part < parts; ++part) {
    const int forwarder = forwarder_of(level, team, part);
    if (part > 0 && forwarder != forwarder_of(level, team, part - 1)) used = {};
    const Load total = scan.total[part];
    const Load after = add(used, total);
    if (total.pieces < 2 || after.bytes > level.combining.bytes ||
        after.pieces > level.combining.pieces) {
      loads[part] = {};
      continue;
    }
    loads[part].bytes = used.bytes + scan.before[part].bytes;
    used = after;
    assignment.any = true;
    if (forwarder == context_.transport.rank()) assignment.expected = used.bytes;
  }
  return assignment;
}

bool Combiner::combine(Level& level, const std::byte* from, Channel channel) {
  const Range team = level.combining.team_of(context_.transport.rank(), node_);
  if (team.size() == 1) return false;
  const Assignment assignment = assign_parts(level, team);
  if (!assignment.any) return false;

  Table<Piece>& pieces = level.pieces;
  for (Piece& piece : pieces) {
    const std::size_t part = level.part_of(piece.peer);
    if (!leaves_node(piece) || loads_[part].pieces == 0) continue;
    piece = {piece.source, loads_[part].bytes,
             piece.length, forwarder_of(level, team, part),
             piece.target, static_cast<std::int32_t>(piece.peer)};
    loads_[part].bytes += piece.length;
  }
  const auto handed = std::partition(pieces.begin(), pieces.end(), std::mem_fn(&Piece::is_direct));
  std::ranges::sort(handed, pieces.end(), {}, &Piece::source);

  // The table has room for the collected pieces, so the ones being sent from it do not move.
  const std::ptrdiff_t direct = handed - pieces.begin();
  const auto own = static_cast<std::ptrdiff_t>(pieces.size());
  const auto collect = [&](const Piece& piece) { pieces.push_back(piece.next_hop()); };
  deliver(context_, {handed, pieces.end()},
          {channel, {}, assignment.expected, collect, from, buffer_});
  pieces.erase(pieces.begin() + direct, pieces.begin() + own);
  std::ranges::sort(pieces.begin() + direct, pieces.end(), {}, &Piece::source);
  return true;
}

}  // namespace tidesort
