#include "sort/levels.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "sort/plan.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

// What the first rank of each part reports to the other ranks. kFacts is the number of fields.
enum : std::uint8_t { kRank, kPosition, kNode, kFacts };

enum Stage : std::uint8_t { kBetweenGroups, kBetweenNodes, kBetweenRanks };

// No group has more nodes than this, since the ranks outside it need some of them.
int most_nodes_in_group(const Survey& survey, int ranks) {
  const int outside = ranks - survey.groups.largest;
  const int needed = (outside + survey.nodes.largest - 1) / survey.nodes.largest;
  return std::min(survey.nodes.count - needed, survey.groups.largest);
}

}  // namespace

Level::Level(Context& context, const Survey& survey)
    : first_rank(context.meter()),
      first_position(context.meter()),
      even(survey.even),
      width(even ? survey.fewest_out : survey.most),
      shares(context.meter()),
      pieces(context.meter()),
      waves(context.transport),
      directory(context),
      combiner(context, survey.node) {}

Levels::Levels(Context& context, const Survey& survey, std::size_t item_bytes)
    : context_(context),
      survey_(survey),
      item_bytes_(item_bytes),
      count_(context.options.levels),
      level_(context, survey),
      sums_(context.meter()) {
  const int ranks = context.transport.size();
  const tidesort_network& network = context.transport.network;
  const Placement& groups = survey.groups;
  const int nodes = (survey.nodes.count + groups.count - 1) / groups.count;  // Per group.
  const int first = groups.count > 1 && groups.largest > 1 ? 1 : 0;
  const int members = first > 0 ? groups.largest : ranks;
  const bool one_sided = context.transport.symmetric_heap() != nullptr;
  const Sizes whole{ranks,      survey.nodes.count, survey.nodes.largest, survey.total / ranks,
                    item_bytes, one_sided};
  const Sizes group{members,          first > 0 ? nodes : whole.nodes,
                    whole.node_ranks, whole.items,
                    item_bytes,       one_sided};
  if (count_ == 0) count_ = first + choose_levels(group, network);
  // Each level at least halves a range, so more than log2(ranks) levels would have nothing to cut.
  const int halvings = static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
  count_ = std::clamp(halvings, 1, std::min(count_, TIDESORT_MAX_LEVELS));

  by_groups_ = count_ > 1 ? first : 0;
  const int across = levels_across_nodes(nodes, survey.nodes.largest, count_ - by_groups_);
  by_nodes_ = by_groups_ + across;
  const int inside = across > 0 ? survey.nodes.largest : by_groups_ > 0 ? members : ranks;
  const std::array<std::uint64_t, 3> parts{
      by_groups_ > 0 ? static_cast<std::uint64_t>(groups.count) : 1,
      across > 0 ? fan_out(nodes, across) : 1, fan_out(inside, count_ - by_nodes_)};
  most_parts_ = *std::max_element(parts.begin(), parts.end());
  if (across > 0) {
    most_parts_ =
        std::max<std::size_t>(most_parts_, fan_out(most_nodes_in_group(survey, ranks), across));
  }
  rewind();

  for (const Stage stage : {kBetweenGroups, kBetweenNodes, kBetweenRanks}) {
    const Sizes& sizes = stage == kBetweenGroups || by_groups_ == 0 ? whole : group;
    const bool spans_nodes = sizes.nodes > 1 && (stage != kBetweenRanks || across == 0);
    if (parts[stage] == 1 || !spans_nodes) continue;
    packs_[stage] = packs(sizes, parts[stage], network);
    if (combines(sizes, parts[stage], network)) {
      combining_[stage] = Combining::of(sizes, parts[stage]);
    }
  }
}

Levels::~Levels() { context_.transport.reserve({}); }

// The most pieces of its own that this rank has in one wave. A share has at most one piece for each
// rank whose output it holds whole, and three more at its ends and at a slot's edge.
std::size_t Levels::most_pieces() const {
  const std::uint64_t parts = most_parts_;
  const std::uint64_t held = survey_.held;
  const std::uint64_t wave = context_.transport.wave_pieces;
  std::uint64_t whole = count_ > 1 ? context_.transport.size() : 0;
  if (survey_.fewest_out > 0) whole = std::min(whole, held / survey_.fewest_out);
  if (!survey_.even) whole = std::min(whole, wave + parts * (2 * wave + 1));
  const std::uint64_t ends = count_ == 1 ? parts : survey_.even ? 2 * parts : 3 * parts;
  return std::min(held, whole + ends) + 2 * held * item_bytes_ / tuning::kLongestMessage;
}

std::size_t Levels::reserve() {
  Transport& transport = context_.transport;
  level_.first_rank.reserve(most_parts_ + 1);
  level_.first_position.reserve(most_parts_ + 1);
  level_.shares.reserve(most_parts_);
  sums_.reserve(4 * (kFacts * most_parts_ + 1));
  level_.waves.reserve(most_parts_, level_.width);

  std::uint64_t team = 1;
  std::uint64_t forwarded_bytes = 0;
  std::uint64_t forwarded_pieces = 0;
  for (const Combining& combining : combining_) {
    team = std::max(team, combining.team.ranks);
    if (!combining.is_forwarder(transport.rank(), survey_.node)) continue;
    forwarded_bytes = std::max(forwarded_bytes, combining.bytes);
    forwarded_pieces = std::max(forwarded_pieces, combining.pieces);
  }
  if (team > 1) level_.combiner.reserve(most_parts_, forwarded_bytes);
  level_.pieces.reserve(most_pieces() + forwarded_pieces);

  const std::uint64_t most_bytes = survey_.most * item_bytes_;
  const std::size_t received = level_.waves.most_received();
  std::size_t waiting = received + forwarded_pieces + 2 * most_bytes / tuning::kLongestMessage;
  if (!survey_.even && count_ > 1) {
    level_.directory.reserve(most_parts_, received);
    waiting += 2 * received + most_pieces();
  }
  if (transport.size() == 1) return waiting;
  transport.reserve(
      {.bundled = team > 1 ? std::min(std::max(team, most_parts_), tuning::kMostBundled) : 1,
       .payload_bytes = most_bytes,
       .sent_bytes = survey_.held * item_bytes_ + forwarded_bytes +
                     (most_parts_ + forwarded_pieces) * sizeof(Piece),
       .waiting = waiting,
       .packed_bytes = std::ranges::max(packs_) ? tuning::kMostPackedBytes : tuning::kPackedBytes});
  return waiting;
}

void Levels::rewind() {
  opened_ = 0;
  ranks_ = {0, context_.transport.size()};
  nodes_ = {0, survey_.nodes.count};
}

// Levels come in three stages. At most one level cuts between the caller's groups of nodes, the
// next levels cut between nodes, and the remaining ones cut between ranks.
Levels::Units Levels::units() const {
  const auto of = [&](Stage stage, int count, int mine, bool leader, int levels) {
    return Units{static_cast<std::uint64_t>(count),
                 static_cast<std::uint64_t>(mine),
                 leader,
                 levels,
                 combining_[stage],
                 packs_[stage]};
  };
  if (opened_ < by_groups_) {
    return of(kBetweenGroups, survey_.groups.count, survey_.groups.mine, survey_.groups.leader, 1);
  }
  if (opened_ < by_nodes_) {
    return of(kBetweenNodes, nodes_.size(), survey_.nodes.mine - nodes_.first, survey_.nodes.leader,
              by_nodes_ - opened_);
  }
  return of(kBetweenRanks, ranks_.size(), context_.transport.rank() - ranks_.first, true,
            count_ - opened_);
}

Level& Levels::descend(std::uint64_t held) {
  const Units unit = units();
  const std::uint64_t parts = fan_out(unit.count, unit.levels);
  const std::uint64_t mine = ((unit.mine + 1) * parts - 1) / unit.count;

  // Only the first rank of a part knows where the part starts. One scan tells all ranks, and also
  // counts the items that they hold.
  const std::size_t length = kFacts * parts + 1;
  sums_.assign(4 * length, 0);
  if (unit.leader && unit.mine == unit.count * mine / parts) {
    sums_[kFacts * mine + kRank] = context_.transport.rank();
    sums_[kFacts * mine + kPosition] = survey_.position;
    sums_[kFacts * mine + kNode] = survey_.nodes.mine;
  }
  sums_[length - 1] = held;
  const std::span all(sums_);
  const Scan<std::uint64_t> scan =
      Tree(context_.transport, ranks_).scan(all.first(length), all.subspan(length), std::plus<>{});
  const auto fact = [&](std::uint64_t part, int which) {
    return scan.total[kFacts * part + which];
  };

  const std::uint64_t origin = fact(0, kPosition);
  level_.ranks = ranks_;
  level_.first_rank.clear();
  level_.first_position.clear();
  for (std::uint64_t part = 0; part < parts; ++part) {
    level_.first_rank.push_back(static_cast<int>(fact(part, kRank)));
    level_.first_position.push_back(fact(part, kPosition) - origin);
  }
  level_.end = {held, scan.before.back(), scan.total.back()};
  level_.first_rank.push_back(ranks_.end);
  level_.first_position.push_back(level_.end.total);
  level_.my_part = mine;
  level_.my_position = survey_.position - origin;
  level_.last = ++opened_ == count_;
  const Range node = survey_.node;
  const bool beyond_node =
      ranks_.first <= node.first && node.end <= ranks_.end && node.size() < ranks_.size();
  level_.combining = beyond_node ? unit.combining : Combining{};
  level_.packs = unit.packs;

  ranks_ = {level_.first_rank[mine], level_.first_rank[mine + 1]};
  nodes_.first = static_cast<int>(fact(mine, kNode));
  if (mine + 1 < parts) nodes_.end = static_cast<int>(fact(mine + 1, kNode));
  return level_;
}

}  // namespace tidesort
