#include "sort/in_order.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include "sort/levels.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

// The keys at the two ends of a range of ranks.
struct EndKeys {
  bool has_items;
  bool inverted;  // Whether some rank of the range starts below the end of an earlier one.
  KeyWords first, last;

  static EndKeys join(const EndKeys& lower, const EndKeys& higher) {
    if (!lower.has_items) return higher;
    if (!higher.has_items) return lower;
    const bool falls = std::lexicographical_compare(higher.first.rbegin(), higher.first.rend(),
                                                    lower.last.rbegin(), lower.last.rend());
    return {true, lower.inverted || higher.inverted || falls, lower.first, higher.last};
  }
};

// Collective.
bool has_inversion_between_ranks(Transport& transport, const SortArgs& args) {
  EndKeys mine{args.in.count > 0, false, {}, {}};
  if (mine.has_items) {
    args.key.all_words(args.in[0], mine.first.data());
    args.key.all_words(args.in[args.in.count - 1], mine.last.data());
  }
  return Tree::of_all(transport).allreduce(mine, EndKeys::join).inverted;
}

// Collective.
bool has_inversion_inside_a_rank(Context& context, const SortArgs& args) {
  const Items items = args.in;
  context.pool.start(items.bytes());
  const Chunks chunks(context.pool, items.count, items.size, args.key.thread_safe() ? SIZE_MAX : 1);
  std::atomic<bool> inverted = false;
  context.work(Work::copy, items.bytes(), [&] {
    chunks.each([&](auto, std::size_t begin, std::size_t end) {
      const Items with_previous = items.slice(begin > 0 ? begin - 1 : 0, end);
      if (!inverted && !args.key.in_order(with_previous)) inverted = true;
    });
  });
  return Tree::of_all(context.transport).allreduce(inverted.load(), std::logical_or<>{});
}

void copy_to_output(ThreadPool& pool, Items in, std::byte* out) {
  if (std::less<>{}(in.data, out + in.bytes()) && std::less<>{}(out, in[in.count])) {
    std::memmove(out, in.data, in.bytes());
  } else {
    copy_items(pool, in, out);
  }
}

}  // namespace

bool starts_in_order(const SortArgs& args) {
  return args.in.count == args.out_count &&
         args.key.in_order(args.in.slice(0, std::min(args.in.count, tuning::kPreviewItems)));
}

bool is_in_order(Context& context, const SortArgs& args, const Survey& survey) {
  return survey.starts_in_order && !has_inversion_between_ranks(context.transport, args) &&
         !has_inversion_inside_a_rank(context, args);
}

// Stats, records and traces keep their form: the check counts as the first phase, and a copy as the
// last.
void keep_order(Context& context, const SortArgs& args, const Survey& survey) {
  context.transport.stats.levels = Levels(context, survey, args.in.size).count();
  for (const Phase phase : {Phase::local_sort, Phase::splitters, Phase::layout, Phase::exchange}) {
    context.end(phase);
  }
  if (args.out == args.in.data) return;
  context.work(Work::copy, args.in.bytes(),
               [&] { copy_to_output(context.pool, args.in, args.out); });
}

}  // namespace tidesort
