#include "sort/survey.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cmath>
#include <new>
#include <string>

#include "sort/rank_error.hpp"
#include "sort/scramble.hpp"
#include "sort/tree.hpp"

namespace tidesort {
namespace {

using std::to_string;

// What must be the same on every rank.
struct Shape {
  std::uint64_t item_bytes, columns, column_bytes, offset;
  int type, big_endian, callback, levels;

  bool operator==(const Shape&) const = default;

  [[nodiscard]] Text text() const {
    constexpr std::array kTypes{"uint", "int", "float"};
    return text_of("%" PRIu64 "-byte items, key %" PRIu64 " x %s%s%" PRIu64 " %s, levels %s",
                   item_bytes, columns, big_endian != 0 ? "big-endian " : "", kTypes.at(type),
                   8 * column_bytes,
                   callback != 0 ? "by callback" : text_of("at offset %" PRIu64, offset).data(),
                   levels != 0 ? text_of("%d", levels).data() : "auto");
  }
};

// So must this.
struct NetworkShape {
  double message_seconds, byte_seconds;
  std::int64_t combine;

  bool operator==(const NetworkShape&) const = default;

  [[nodiscard]] Text text() const {
    constexpr std::array kChoices{"auto", "on", "off"};
    return text_of("message_seconds %.17g, byte_seconds %.17g, combine %s", message_seconds,
                   byte_seconds, kChoices.at(combine));
  }
};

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
  int first_rank, ranks;
  RankBlocks nodes, groups;
  std::uint64_t in_count, out_count, most, fewest_out, most_out;
  Shape shape;
  NetworkShape network;
  RankError error;
};

RankSummary join(const RankSummary& lower, const RankSummary& higher) {
  if (lower.ranks == 0) return higher;
  if (higher.ranks == 0) return lower;
  RankSummary sum = lower;
  sum.ranks += higher.ranks;
  sum.nodes = lower.nodes.then(higher.nodes);
  sum.groups = lower.groups.then(higher.groups);
  sum.in_count += higher.in_count;
  sum.out_count += higher.out_count;
  sum.most = std::max(lower.most, higher.most);
  sum.fewest_out = std::min(lower.fewest_out, higher.fewest_out);
  sum.most_out = std::max(lower.most_out, higher.most_out);
  sum.error = RankError::first(lower.error, higher.error);
  const auto compare = [&](const auto& low, const auto& high) {
    if (sum.error.status != TIDESORT_OK || low == high) return;
    sum.error = {TIDESORT_MISMATCH,
                 text_of("ranks disagree: rank %d has %s; rank %d has %s", lower.first_rank,
                         low.text().data(), higher.first_rank, high.text().data())};
  };
  compare(lower.shape, higher.shape);
  compare(lower.network, higher.network);
  return sum;
}

std::string network_error(const tidesort_network& network) {
  if (network.size != sizeof network) {
    return "the network's size is " + to_string(network.size) + "; this library knows " +
           to_string(sizeof network) + " bytes, and any further ones must be zero";
  }
  for (const double seconds : {network.message_seconds, network.byte_seconds}) {
    if (std::isfinite(seconds) && seconds >= 0) continue;
    return text_of("a cost of the network is %g seconds; give a positive one, or 0", seconds)
        .data();
  }
  if (network.combine < TIDESORT_COMBINE_AUTO || network.combine > TIDESORT_COMBINE_OFF) {
    return "combine is " + to_string(network.combine) + "; give 0 to choose, 1 for on or 2 for off";
  }
  return {};
}

std::string argument_error(const tidesort_options& options, const SortArgs& args) {
  if (args.in.size < 1 || args.in.size > TIDESORT_MAX_ITEM_BYTES) {
    return "an item has " + to_string(args.in.size) + " bytes; the range is 1 to 1048576";
  }
  for (const Items& items : {args.in, args.output()}) {
    if (items.count > kMostBytes / args.in.size) {
      return to_string(items.count) + " items cannot be in memory; is the count negative?";
    }
    if (items.count > 0 && items.data == nullptr) {
      return "an array of " + to_string(items.count) + " items is a null pointer";
    }
  }
  if (options.levels < 0 || options.levels > TIDESORT_MAX_LEVELS) {
    return "levels is " + to_string(options.levels) + "; the range is 1 to 8, or 0 to choose";
  }
  if (options.threads < 0 || options.threads > TIDESORT_MAX_THREADS) {
    return "threads is " + to_string(options.threads) + "; the range is 1 to 256";
  }
  return args.key.argument_error(args.in.size);
}

RankError check_arguments(const Context& context, const SortArgs& args) {
  const int rank = context.transport.rank();
  try {
    std::string cause = argument_error(context.options, args);
    if (cause.empty()) cause = network_error(context.transport.network);
    if (cause.empty()) return {};
    return {TIDESORT_BAD_ARGUMENT, text_of("rank %d: %s", rank, cause.c_str())};
  } catch (const std::bad_alloc&) {
    return {TIDESORT_NO_MEMORY, text_of("rank %d could not get memory to check its call", rank)};
  }
}

RankSummary summary_of(const Context& context, const SortArgs& args) {
  const tidesort_key& key = args.key.spec();
  RankSummary mine{};
  mine.first_rank = context.transport.rank();
  mine.ranks = 1;
  mine.groups = RankBlocks::of(scramble(context.options.group));
  mine.nodes = RankBlocks::of(context.transport.host ^ mine.groups.first_label);
  mine.in_count = args.in.count;
  mine.out_count = mine.fewest_out = mine.most_out = args.out_count;
  mine.most = std::max(args.in.count, args.out_count);
  mine.shape = {args.in.size,
                key.columns,
                key.column_bytes,
                key.offset,
                key.type,
                key.big_endian,
                key.extract != nullptr ? 1 : 0,
                context.options.levels};
  const tidesort_network& network = context.transport.network;
  mine.network = {network.message_seconds, network.byte_seconds, network.combine};
  mine.error = check_arguments(context, args);
  return mine;
}

Tree whole_tree(Transport& transport) { return {transport, {0, transport.size()}}; }

// Collective. Nodes of one size are found by arithmetic, and others by a scan from the top rank.
Range find_node(Transport& transport, const RankBlocks& all, const RankBlocks& before,
                RankBlocks mine) {
  const int rank = transport.rank();
  const int first = rank - before.ranks_with(mine);
  if (all.regular(transport.size())) {
    const NodeGrid grid = transport.grid = {all.largest, all.largest - all.first_ranks};
    return {first, std::min(transport.size(), grid.first_rank(grid.node_of(rank) + 1))};
  }
  std::array<RankBlocks, 3> work{};
  const Scan<RankBlocks> scan = Tree::reversed(transport).scan<RankBlocks>(
      {&mine, 1}, work, [](const RankBlocks& a, const RankBlocks& b) {
        return a.count == 0 ? b : b.count == 0 ? a : a.then(b);
      });
  return {first, rank + 1 + scan.before[0].ranks_with(mine)};
}

}  // namespace

Survey take_survey(Context& context, const SortArgs& args) {
  context.transport.grid = {};
  context.transport.network_stats = {};
  RankSummary mine = summary_of(context, args);
  std::array<RankSummary, 3> work{};
  const Scan<RankSummary> scan =
      whole_tree(context.transport).scan<RankSummary>({&mine, 1}, work, join);
  const RankSummary& before = scan.before[0];
  const RankSummary& all = scan.total[0];
  RankError error = all.error;
  if (error.status == TIDESORT_OK && all.in_count != all.out_count) {
    error = {TIDESORT_MISMATCH,
             text_of("the ranks bring %" PRIu64 " items in all, but ask for %" PRIu64, all.in_count,
                     all.out_count)};
  }
  return {.result = error.result(),
          .total = all.out_count,
          .position = before.out_count,
          .most = all.most,
          .held = mine.most,
          .fewest_out = all.fewest_out,
          .even = all.fewest_out == all.most_out,
          .node = find_node(context.transport, all.nodes, before.nodes, mine.nodes),
          .nodes = all.nodes.place(before.nodes, mine.nodes),
          .groups = all.groups.place(before.groups, mine.groups)};
}

SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables) {
  Transport& transport = context.transport;
  RankError mine{};
  if (scratch.refused()) {
    const char* source = transport.symmetric_heap() != nullptr
                             ? " from the symmetric heap; raise SHMEM_SYMMETRIC_SIZE (Open MPI: "
                               "SHMEM_SYMMETRIC_HEAP_SIZE)"
                             : "";
    mine = {TIDESORT_NO_MEMORY, text_of("rank %d could not get %zu bytes of scratch memory%s",
                                        transport.rank(), scratch.bytes(), source)};
  } else if (!has_tables) {
    mine = {TIDESORT_NO_MEMORY,
            text_of("rank %d could not get memory for its tables", transport.rank())};
  }
  RankError work{};
  whole_tree(transport).allreduce<RankError>({&mine, 1}, {&work, 1}, RankError::first);
  return mine.result();
}

}  // namespace tidesort
