#include "sort/survey.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "sort/scramble.hpp"
#include "sort/tree.hpp"

namespace tidesort {
namespace {

using std::to_string;

// No array is larger, and sizes computed from it cannot overflow.
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 48;

struct RankError {
  tidesort_status status;
  std::array<char, TIDESORT_MESSAGE_BYTES> text;

  static RankError of(tidesort_status status, const std::string& text) {
    RankError error{status, {}};
    text.copy(error.text.data(), error.text.size() - 1);
    return error;
  }
  static RankError first(const RankError& lower, const RankError& higher) {
    return lower.status != TIDESORT_OK ? lower : higher;
  }
  [[nodiscard]] SortResult result() const { return {status, text.data()}; }
};

// What must be the same on every rank.
struct Shape {
  std::uint64_t item_bytes, columns, column_bytes, offset;
  int type, big_endian, callback, levels;

  bool operator==(const Shape&) const = default;

  [[nodiscard]] std::string text() const {
    constexpr std::array kTypes{"uint", "int", "float"};
    return to_string(item_bytes) + "-byte items, key " + to_string(columns) + " x " +
           (big_endian != 0 ? "big-endian " : "") + kTypes.at(type) + to_string(8 * column_bytes) +
           (callback != 0 ? " by callback" : " at offset " + to_string(offset)) + ", levels " +
           (levels != 0 ? to_string(levels) : "auto");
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
};

// The combined arguments of a range of consecutive ranks.
struct RankSummary {
  int first_rank, ranks;
  RankBlocks nodes, groups;
  std::uint64_t in_count, out_count, most, fewest_out, most_out;
  Shape shape;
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
  if (sum.error.status == TIDESORT_OK && lower.shape != higher.shape) {
    sum.error = RankError::of(TIDESORT_MISMATCH,
                              "ranks disagree: rank " + to_string(lower.first_rank) + " has " +
                                  lower.shape.text() + "; rank " + to_string(higher.first_rank) +
                                  " has " + higher.shape.text());
  }
  return sum;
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
  if (const std::string text = argument_error(context.options, args); !text.empty()) {
    mine.error =
        RankError::of(TIDESORT_BAD_ARGUMENT, "rank " + to_string(mine.first_rank) + ": " + text);
  }
  return mine;
}

Tree whole_tree(Transport& transport) { return {transport, {0, transport.size()}}; }

}  // namespace

Survey take_survey(Context& context, const SortArgs& args) {
  RankSummary mine = summary_of(context, args);
  std::array<RankSummary, 3> work{};
  const Scan<RankSummary> scan =
      whole_tree(context.transport).scan<RankSummary>({&mine, 1}, work, join);
  const RankSummary& before = scan.before[0];
  const RankSummary& all = scan.total[0];
  SortResult result = all.error.result();
  if (!result.failed() && all.in_count != all.out_count) {
    result = {TIDESORT_MISMATCH, "the ranks bring " + to_string(all.in_count) +
                                     " items in all, but ask for " + to_string(all.out_count)};
  }
  return {.result = result,
          .total = all.out_count,
          .position = before.out_count,
          .most = all.most,
          .even = all.fewest_out == all.most_out,
          .nodes = all.nodes.place(before.nodes, mine.nodes),
          .groups = all.groups.place(before.groups, mine.groups)};
}

SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables) {
  Transport& transport = context.transport;
  RankError mine{};
  const std::string who = "rank " + to_string(transport.rank()) + " could not get ";
  if (scratch.refused()) {
    const char* source = transport.symmetric_heap() != nullptr
                             ? " from the symmetric heap; raise SHMEM_SYMMETRIC_SIZE (Open MPI: "
                               "SHMEM_SYMMETRIC_HEAP_SIZE)"
                             : "";
    mine = RankError::of(TIDESORT_NO_MEMORY,
                         who + to_string(scratch.bytes()) + " bytes of scratch memory" + source);
  } else if (!has_tables) {
    mine = RankError::of(TIDESORT_NO_MEMORY, who + "memory for its splitters; use more levels");
  }
  RankError work{};
  whole_tree(transport).allreduce<RankError>({&mine, 1}, {&work, 1}, RankError::first);
  return mine.result();
}

}  // namespace tidesort
