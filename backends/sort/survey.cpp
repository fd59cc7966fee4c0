#include "sort/survey.hpp"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "sort/scramble.hpp"
#include "sort/tree.hpp"

namespace tidesort {
namespace {

// Describes a range of ranks as blocks of consecutive ranks with the same label, which identifies a
// node or a group of nodes. `then` appends the range just above.
struct RankBlocks {
  int count, first_ranks, last_ranks, largest;
  std::uint64_t first_label, last_label;

  static RankBlocks of(std::uint64_t label) { return {1, 1, 1, 1, label, label}; }

  [[nodiscard]] RankBlocks then(const RankBlocks& higher) const {
    const bool same = last_label == higher.first_label;
    const int joined = same ? last_ranks + higher.first_ranks : 0;
    return {count + higher.count - (same ? 1 : 0),
            same && count == 1 ? joined : first_ranks,
            same && higher.count == 1 ? joined : higher.last_ranks,
            std::max({largest, higher.largest, joined}),
            first_label,
            higher.last_label};
  }

  // Call this on the blocks of the whole world. `before` describes the ranks below this one.
  [[nodiscard]] Placement place(const RankBlocks& before, const RankBlocks& mine) const {
    const bool leader = before.count == 0 || before.last_label != mine.first_label;
    return {count, largest, before.count - (leader ? 0 : 1), leader};
  }

  // How many ranks of `mine`'s block are among these ranks, which end next to it.
  [[nodiscard]] int ranks_with(const RankBlocks& mine) const {
    return count > 0 && last_label == mine.first_label ? last_ranks : 0;
  }

  // Whether all blocks of these `ranks` but the first and the last have the largest size.
  [[nodiscard]] bool regular(int ranks) const {
    return count == 1 || first_ranks + std::int64_t{count - 2} * largest + last_ranks == ranks;
  }
};

// The combined arguments of a range of consecutive ranks.
struct RankSummary {
  int ranks;
  bool starts_in_order;
  bool limited;
  RankBlocks nodes, groups;
  std::uint64_t in_count, out_count, most, fewest_out, most_out;
  Agreement call;
};

RankSummary join(const RankSummary& lower, const RankSummary& higher) {
  if (lower.ranks == 0) return higher;
  if (higher.ranks == 0) return lower;
  RankSummary sum = lower;
  sum.ranks += higher.ranks;
  sum.starts_in_order = lower.starts_in_order && higher.starts_in_order;
  sum.limited = lower.limited || higher.limited;
  sum.nodes = lower.nodes.then(higher.nodes);
  sum.groups = lower.groups.then(higher.groups);
  sum.in_count += higher.in_count;
  sum.out_count += higher.out_count;
  sum.most = std::max(lower.most, higher.most);
  sum.fewest_out = std::min(lower.fewest_out, higher.fewest_out);
  sum.most_out = std::max(lower.most_out, higher.most_out);
  sum.call = Agreement::join(lower.call, higher.call);
  return sum;
}

void check_network(const tidesort_network& network, Agreement& call) {
  if (network.size != sizeof network) {
    call.refuse(
        "the network's size is %zu; this library knows %zu bytes, and any further ones must be "
        "zero",
        network.size, sizeof network);
  }
  const auto check_cost = [&](const char* name, double seconds) {
    if (!std::isfinite(seconds) || seconds < 0) {
      call.refuse("a cost of the network is %g seconds; give a positive one, or 0", seconds);
    }
    if (seconds != 0) call.expect(", %s %.17g", name, seconds);
  };
  check_cost("message_seconds", network.message_seconds);
  check_cost("byte_seconds", network.byte_seconds);
  if (network.combine == TIDESORT_COMBINE_ON || network.combine == TIDESORT_COMBINE_OFF) {
    call.expect(", combine %s", network.combine == TIDESORT_COMBINE_ON ? "on" : "off");
  } else if (network.combine != TIDESORT_COMBINE_AUTO) {
    call.refuse("combine is %" PRId64 "; give 0 to choose, 1 for on or 2 for off", network.combine);
  }
}

Agreement check_arguments(const Context& context, const SortArgs& args) {
  Agreement call;
  if (args.in.size < 1 || args.in.size > TIDESORT_MAX_ITEM_BYTES) {
    call.refuse("an item has %zu bytes; the range is 1 to 1048576", args.in.size);
  }
  call.check_array("items", args.in.data, args.in.count, args.in.size);
  call.check_array("items", args.out, args.out_count, args.in.size);
  const tidesort_options& options = context.options;
  if (options.levels < 0 || options.levels > TIDESORT_MAX_LEVELS) {
    call.refuse("levels is %d; the range is 1 to 8, or 0 to choose", options.levels);
  }
  if (options.threads < 0 || options.threads > TIDESORT_MAX_THREADS) {
    call.refuse("threads is %d; the range is 1 to 256", options.threads);
  }
  if (context.max_scratch > PTRDIFF_MAX && context.max_scratch != SIZE_MAX) {
    call.refuse("max_scratch is negative; give a number of bytes, or %d for no limit", 0);
  }
  call.expect("%zu-byte items, ", args.in.size);
  args.key.check(args.in.size, call);
  if (options.levels != 0) call.expect(", levels %d", options.levels);
  check_network(context.transport.network, call);
  return call;
}

RankSummary summary_of(const Context& context, const SortArgs& args) {
  RankSummary mine{};
  mine.ranks = 1;
  mine.limited = context.max_scratch > 0;
  mine.groups = RankBlocks::of(scramble(context.options.group));
  mine.nodes = RankBlocks::of(context.transport.host ^ mine.groups.first_label);
  mine.in_count = args.in.count;
  mine.out_count = mine.fewest_out = mine.most_out = args.out_count;
  mine.most = std::max(args.in.count, args.out_count);
  mine.call = check_arguments(context, args).of_rank(context.transport.rank());
  return mine;
}

// Collective. Nodes of one size are found by arithmetic, and others by a scan from the top rank.
Range find_node(Transport& transport, const RankBlocks& all, const RankBlocks& before,
                RankBlocks mine) {
  const int rank = transport.rank();
  const int first = rank - before.ranks_with(mine);
  if (all.regular(transport.size())) {
    const NodeGrid grid = transport.grid = {all.largest, all.largest - all.first_ranks};
    return {first, std::min(transport.size(), grid.first_rank(grid.node_of(rank) + 1))};
  }
  const auto join_blocks = [](const RankBlocks& a, const RankBlocks& b) {
    return a.count == 0 ? b : b.count == 0 ? a : a.then(b);
  };
  const RankBlocks after = Tree::reversed(transport).scan(mine, join_blocks).first;
  return {first, rank + 1 + after.ranks_with(mine)};
}

}  // namespace

Survey take_survey(Context& context, const SortArgs& args, bool (*preview)(const SortArgs&)) {
  context.transport.grid = {};
  context.transport.network_stats = {};
  RankSummary mine = summary_of(context, args);
  mine.starts_in_order = preview != nullptr && !mine.call.refused() && preview(args);
  auto [before, all] = Tree::of_all(context.transport).scan(mine, join);
  if (all.in_count != all.out_count) {
    all.call.fail(TIDESORT_MISMATCH,
                  "the ranks bring %" PRIu64 " items in all, but ask for %" PRIu64, all.in_count,
                  all.out_count);
  }
  return {.result = all.call.result(),
          .total = all.out_count,
          .position = before.out_count,
          .most = all.most,
          .held = mine.most,
          .fewest_out = all.fewest_out,
          .even = all.fewest_out == all.most_out,
          .starts_in_order = all.starts_in_order,
          .limited = all.limited,
          .node = find_node(context.transport, all.nodes, before.nodes, mine.nodes),
          .nodes = all.nodes.place(before.nodes, mine.nodes),
          .groups = all.groups.place(before.groups, mine.groups)};
}

SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables) {
  Transport& transport = context.transport;
  Agreement memory;
  if (scratch.refused()) {
    const char* source = transport.symmetric_heap() != nullptr
                             ? " from the symmetric heap; raise SHMEM_SYMMETRIC_SIZE (Open MPI: "
                               "SHMEM_SYMMETRIC_HEAP_SIZE)"
                             : "";
    memory.fail(TIDESORT_NO_MEMORY, "rank %d could not get %zu bytes of scratch memory%s",
                transport.rank(), scratch.bytes(), source);
  } else if (!has_tables) {
    memory.fail(TIDESORT_NO_MEMORY, "rank %d could not get memory for its tables",
                transport.rank());
  }
  return memory.settle(transport);
}

}  // namespace tidesort
