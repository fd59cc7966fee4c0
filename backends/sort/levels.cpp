#include "sort/levels.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "sort/tuning.hpp"

namespace tidesort {
namespace {

// The fewest groups a level with which `levels` levels tell `units` apart. It is computed in
// integers, since every rank must get the same.
std::uint64_t fan_out(std::uint64_t units, int levels) {
  return first_failing(1, units, [&](std::uint64_t groups) {
    std::uint64_t reach = 1;
    for (int level = 0; level < levels && reach < units; ++level) reach *= groups;
    return reach < units;
  });
}

// The split of the levels, between those across nodes and those inside one, that sends the fewest
// messages.
int levels_across_nodes(const Placement& placement, int levels) {
  if (levels == 1 || placement.nodes == 1 || placement.largest_node == 1) return 0;
  const auto messages = [&](int across) {
    const int inside = levels - across;
    return across * fan_out(placement.nodes, across) +
           inside * fan_out(placement.largest_node, inside);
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
      next_ranks_{0, context.transport.size()},
      level_{{},
             Table<int>(context.meter()),
             Table<std::uint64_t>(context.meter()),
             {},
             0,
             survey.even,
             false},
      sums_(context.meter()) {
  const int ranks = context.transport.size();
  const Placement& placement = survey.placement;
  if (count_ == 0)
    count_ = choose_levels(ranks, placement.nodes, survey.total / ranks * item_bytes);
  // More levels than halvings would have nothing to cut.
  count_ = std::clamp<int>(std::bit_width(static_cast<unsigned>(ranks - 1)), 1, count_);
  across_nodes_ = levels_across_nodes(placement, count_);
  if (across_nodes_ == 0) {
    most_groups_ = fan_out(ranks, count_);
    return;
  }
  most_groups_ = std::max(fan_out(placement.nodes, across_nodes_),
                          fan_out(placement.largest_node, count_ - across_nodes_));
  units_ = {static_cast<std::uint64_t>(placement.nodes),
            static_cast<std::uint64_t>(placement.my_node), placement.first_on_node};
}

void Levels::reserve() {
  level_.first_rank.reserve(most_groups_ + 1);
  level_.first_position.reserve(most_groups_ + 1);
  sums_.reserve(4 * (2 * most_groups_ + 1));
}

const Level& Levels::descend(std::uint64_t held) {
  const int rank = context_.transport.rank();
  level_.ranks = next_ranks_;
  if (opened_ == across_nodes_) {
    units_ = {static_cast<std::uint64_t>(level_.ranks.size()),
              static_cast<std::uint64_t>(rank - level_.ranks.first), true};
  }
  const int stage_end = opened_ < across_nodes_ ? across_nodes_ : count_;
  const std::uint64_t groups = fan_out(units_.count, stage_end - opened_);
  const auto first_unit = [&](std::uint64_t group) { return units_.count * group / groups; };
  const std::uint64_t mine = ((units_.mine + 1) * groups - 1) / units_.count;

  // Only a group's first rank knows where the group starts. One scan tells everyone, and counts
  // the items on the way.
  const std::size_t length = 2 * groups + 1;
  sums_.assign(4 * length, 0);
  if (units_.leader && units_.mine == first_unit(mine)) {
    sums_[2 * mine] = rank;
    sums_[2 * mine + 1] = survey_.position;
  }
  sums_[2 * groups] = held;
  const std::span all(sums_);
  const auto [before, total] = Tree(context_.transport, level_.ranks)
                                   .scan(all.first(length), all.subspan(length), std::plus<>{});

  const std::uint64_t origin = total[1];
  level_.first_rank.clear();
  level_.first_position.clear();
  for (std::uint64_t group = 0; group < groups; ++group) {
    level_.first_rank.push_back(static_cast<int>(total[2 * group]));
    level_.first_position.push_back(total[2 * group + 1] - origin);
  }
  level_.end = {held, before.back(), total.back()};
  level_.first_rank.push_back(level_.ranks.end);
  level_.first_position.push_back(level_.end.total);
  level_.my_position = survey_.position - origin;
  level_.last = ++opened_ == count_;

  next_ranks_ = {level_.first_rank[mine], level_.first_rank[mine + 1]};
  units_ = {first_unit(mine + 1) - first_unit(mine), units_.mine - first_unit(mine), units_.leader};
  return level_;
}

}  // namespace tidesort
