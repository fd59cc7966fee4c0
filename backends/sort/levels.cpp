#include "sort/levels.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "tuning.hpp"

namespace tidesort {
namespace {

// What the first rank of each part reports to the other ranks. kFacts is the number of fields.
enum : std::uint8_t { kRank, kPosition, kNode, kFacts };

// The fewest parts per level with which `levels` levels can separate `units` units: the root,
// rounded up. It is computed in integers, since every rank must get the same result.
std::uint64_t fan_out(std::uint64_t units, int levels) {
  return first_failing(1, units, [&](std::uint64_t parts) {
    std::uint64_t reach = 1;
    for (int level = 0; level < levels && reach < units; ++level) reach *= parts;
    return reach < units;
  });
}

// How many of the levels should cut between nodes rather than inside them, so that a rank sends the
// fewest messages.
int levels_across_nodes(int nodes, int largest_node, int levels) {
  if (levels == 1 || nodes == 1 || largest_node == 1) return 0;
  const auto messages = [&](int across) {
    const int inside = levels - across;
    return across * fan_out(nodes, across) + inside * fan_out(largest_node, inside);
  };
  int best = 1;
  for (int across = 2; across < levels; ++across) {
    if (messages(across) <= messages(best)) best = across;
  }
  return best;
}

}  // namespace

int choose_levels(int ranks, int nodes, std::uint64_t bytes_per_rank) {
  if (nodes == 1) return 1;
  const std::uint64_t most = std::max(tuning::kFanOut, bytes_per_rank / tuning::kLongMessageBytes);
  int levels = 1;
  while (levels < TIDESORT_MAX_LEVELS && fan_out(ranks, levels) > most) ++levels;
  return levels;
}

Levels::Levels(Context& context, const Survey& survey, std::size_t item_bytes)
    : context_(context),
      survey_(survey),
      count_(context.options.levels),
      ranks_{0, context.transport.size()},
      level_{{},
             Table<int>(context.meter()),
             Table<std::uint64_t>(context.meter()),
             {},
             0,
             survey.even,
             false,
             Table<Piece>(context.meter())},
      sums_(context.meter()) {
  const int ranks = context.transport.size();
  const Placement& groups = survey.groups;
  const int nodes = (survey.nodes.count + groups.count - 1) / groups.count;  // In one group.
  const int first = groups.count > 1 && groups.largest > 1 ? 1 : 0;
  const int members = first > 0 ? groups.largest : ranks;
  if (count_ == 0) {
    const int hosts = first > 0 ? nodes : survey.nodes.count;
    count_ = first + choose_levels(members, hosts, survey.total / ranks * item_bytes);
  }
  // Each level at least halves a range, so more than log2(ranks) levels would have nothing to cut.
  const int halvings = static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
  count_ = std::clamp(halvings, 1, std::min(count_, TIDESORT_MAX_LEVELS));

  by_groups_ = count_ > 1 ? first : 0;
  const int across = levels_across_nodes(nodes, survey.nodes.largest, count_ - by_groups_);
  by_nodes_ = by_groups_ + across;
  const int inside = across > 0 ? survey.nodes.largest : by_groups_ > 0 ? members : ranks;
  most_parts_ =
      std::max({by_groups_ > 0 ? static_cast<std::uint64_t>(groups.count) : 1,
                across > 0 ? fan_out(nodes, across) : 1, fan_out(inside, count_ - by_nodes_)});
  nodes_ = {0, survey.nodes.count};
}

void Levels::reserve() {
  level_.first_rank.reserve(most_parts_ + 1);
  level_.first_position.reserve(most_parts_ + 1);
  sums_.reserve(4 * (kFacts * most_parts_ + 1));
}

// Levels come in three stages. At most one level cuts between the caller's groups of nodes, the
// next levels cut between nodes, and the remaining ones cut between ranks.
Levels::Units Levels::units() const {
  const auto of = [](int count, int mine, bool leader, int levels) {
    return Units{static_cast<std::uint64_t>(count), static_cast<std::uint64_t>(mine), leader,
                 levels};
  };
  if (opened_ < by_groups_) {
    return of(survey_.groups.count, survey_.groups.mine, survey_.groups.leader, 1);
  }
  if (opened_ < by_nodes_) {
    return of(nodes_.size(), survey_.nodes.mine - nodes_.first, survey_.nodes.leader,
              by_nodes_ - opened_);
  }
  return of(ranks_.size(), context_.transport.rank() - ranks_.first, true, count_ - opened_);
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
  level_.my_position = survey_.position - origin;
  level_.last = ++opened_ == count_;

  ranks_ = {level_.first_rank[mine], level_.first_rank[mine + 1]};
  nodes_.first = static_cast<int>(fact(mine, kNode));
  if (mine + 1 < parts) nodes_.end = static_cast<int>(fact(mine + 1, kNode));
  return level_;
}

}  // namespace tidesort
