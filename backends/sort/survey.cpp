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

struct Complaint {
  tidesort_status status;
  std::array<char, TIDESORT_MESSAGE_BYTES> text;

  static Complaint of(tidesort_status status, const std::string& text) {
    Complaint complaint{status, {}};
    text.copy(complaint.text.data(), complaint.text.size() - 1);
    return complaint;
  }
  static Complaint first(const Complaint& lower, const Complaint& higher) {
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

// Consecutive ranks, as stretches of equal labels.
struct Stretches {
  int count, first_ranks, last_ranks, largest;
  std::uint64_t first_label, last_label;

  static Stretches of(std::uint64_t label) { return {1, 1, 1, 1, label, label}; }

  [[nodiscard]] Stretches then(const Stretches& higher) const {
    const bool same = last_label == higher.first_label;
    const int joined = same ? last_ranks + higher.first_ranks : 0;
    return {count + higher.count - (same ? 1 : 0),
            same && count == 1 ? joined : first_ranks,
            same && higher.count == 1 ? joined : higher.last_ranks,
            std::max({largest, higher.largest, joined}),
            first_label,
            higher.last_label};
  }

  // Called on all the ranks' stretches.
  [[nodiscard]] Placement place(const Stretches& before, const Stretches& mine) const {
    const bool leader = before.count == 0 || before.last_label != mine.first_label;
    return {count, largest, before.count - (leader ? 0 : 1), leader};
  }
};

// Consecutive ranks, summed up.
struct Tally {
  int first_rank, ranks;
  Stretches nodes, groups;
  std::uint64_t brought, wanted, most, fewest_wanted, most_wanted;
  Shape shape;
  Complaint complaint;
};

Tally join(const Tally& lower, const Tally& higher) {
  if (lower.ranks == 0) return higher;
  if (higher.ranks == 0) return lower;
  Tally sum = lower;
  sum.ranks += higher.ranks;
  sum.nodes = lower.nodes.then(higher.nodes);
  sum.groups = lower.groups.then(higher.groups);
  sum.brought += higher.brought;
  sum.wanted += higher.wanted;
  sum.most = std::max(lower.most, higher.most);
  sum.fewest_wanted = std::min(lower.fewest_wanted, higher.fewest_wanted);
  sum.most_wanted = std::max(lower.most_wanted, higher.most_wanted);
  sum.complaint = Complaint::first(lower.complaint, higher.complaint);
  if (sum.complaint.status == TIDESORT_OK && lower.shape != higher.shape) {
    sum.complaint = Complaint::of(
        TIDESORT_MISMATCH, "ranks disagree: rank " + to_string(lower.first_rank) + " has " +
                               lower.shape.text() + "; rank " + to_string(higher.first_rank) +
                               " has " + higher.shape.text());
  }
  return sum;
}

std::string objection(const tidesort_options& options, const SortArgs& args) {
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
  return args.key.objection(args.in.size);
}

Tally tally_of(const Context& context, const SortArgs& args) {
  const tidesort_key& key = args.key.spec();
  Tally mine{};
  mine.first_rank = context.transport.rank();
  mine.ranks = 1;
  mine.groups = Stretches::of(scramble(context.options.group));
  mine.nodes = Stretches::of(context.transport.host ^ mine.groups.first_label);
  mine.brought = args.in.count;
  mine.wanted = mine.fewest_wanted = mine.most_wanted = args.out_count;
  mine.most = std::max(args.in.count, args.out_count);
  mine.shape = {args.in.size,
                key.columns,
                key.column_bytes,
                key.offset,
                key.type,
                key.big_endian,
                key.extract != nullptr ? 1 : 0,
                context.options.levels};
  if (const std::string text = objection(context.options, args); !text.empty()) {
    mine.complaint =
        Complaint::of(TIDESORT_BAD_ARGUMENT, "rank " + to_string(mine.first_rank) + ": " + text);
  }
  return mine;
}

Tree whole_tree(Transport& transport) { return {transport, {0, transport.size()}}; }

}  // namespace

Survey take_survey(Context& context, const SortArgs& args) {
  Tally mine = tally_of(context, args);
  std::array<Tally, 3> work{};
  const Scan<Tally> scan = whole_tree(context.transport).scan<Tally>({&mine, 1}, work, join);
  const Tally& before = scan.before[0];
  const Tally& all = scan.total[0];
  SortResult result = all.complaint.result();
  if (!result.failed() && all.brought != all.wanted) {
    result = {TIDESORT_MISMATCH, "the ranks bring " + to_string(all.brought) +
                                     " items in all, but ask for " + to_string(all.wanted)};
  }
  return {.result = result,
          .total = all.wanted,
          .position = before.wanted,
          .most = all.most,
          .even = all.fewest_wanted == all.most_wanted,
          .nodes = all.nodes.place(before.nodes, mine.nodes),
          .groups = all.groups.place(before.groups, mine.groups)};
}

SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables) {
  Transport& transport = context.transport;
  Complaint mine{};
  const std::string who = "rank " + to_string(transport.rank()) + " could not get ";
  if (scratch.refused()) {
    const char* source = transport.symmetric_heap() != nullptr
                             ? " from the symmetric heap; raise SHMEM_SYMMETRIC_SIZE (Open MPI: "
                               "SHMEM_SYMMETRIC_HEAP_SIZE)"
                             : "";
    mine = Complaint::of(TIDESORT_NO_MEMORY,
                         who + to_string(scratch.bytes()) + " bytes of scratch memory" + source);
  } else if (!has_tables) {
    mine = Complaint::of(TIDESORT_NO_MEMORY, who + "memory for its splitters; use more levels");
  }
  Complaint work{};
  whole_tree(transport).allreduce<Complaint>({&mine, 1}, {&work, 1}, Complaint::first);
  return mine.result();
}

}  // namespace tidesort
