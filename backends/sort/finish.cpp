#include "sort/finish.hpp"

#include <bit>
#include <utility>

#include "sort/local_sort.hpp"
#include "sort/merge.hpp"
#include "sort/thread_pool.hpp"

namespace tidesort {
namespace {

void merge_with_local(Context& context, const Runs& runs, Items local, const SortArgs& args) {
  Items first = local;
  Items second = args.output().slice(local.count, args.out_count);
  if (!runs.local_first) std::swap(first, second);
  context.work(Work::merge, args.out_count,
               [&] { merge_in_place(context.pool, first, second, args.out, args.key); });
}

// Joins neighbouring runs that are already in order, since they need no merging.
void join_ordered(Runs& runs, Items items, const Key& key) {
  if (runs.count < 2 || runs.count > tuning::kMostRuns) return;
  std::size_t kept = 1;
  for (std::size_t run = 1; run < runs.count; ++run) {
    const std::size_t start = runs.starts[run];
    if (key.compare(items[start - 1], items[start]) > 0) runs.starts[kept++] = start;
  }
  runs.starts[kept] = items.count;
  runs.count = kept;
}

bool merging_is_cheaper(const Runs& runs, std::size_t item_bytes) {
  if (runs.count <= 2) return true;
  return runs.count <= tuning::kMostRuns &&
         std::bit_width(runs.count - 1) * item_bytes <= tuning::kMergeBytesPerItem;
}

// Merges neighbouring runs into `to`, which halves their number.
void merge_pairs(Context& context, Runs& runs, Items from, std::byte* to, const Key& key) {
  const auto start = [&](std::size_t run) { return runs.starts[std::min(run, runs.count)]; };
  context.work(Work::merge, from.count, [&] {
    for (std::size_t run = 0; run < runs.count; run += 2) {
      merge_apart(context.pool, from.slice(start(run), start(run + 1)),
                  from.slice(start(run + 1), start(run + 2)), to + start(run) * from.size, key);
      runs.starts[run / 2] = start(run);
    }
  });
  runs.count = (runs.count + 1) / 2;
  runs.starts[runs.count] = from.count;
}

}  // namespace

void finish(Context& context, Runs runs, const SortArgs& args, std::byte* scratch, bool last) {
  if (runs.local) return merge_with_local(context, runs, *runs.local, args);
  std::byte* here = args.out;
  std::byte* there = scratch;
  const auto items = [&] { return Items{here, args.out_count, args.in.size}; };
  join_ordered(runs, items(), args.key);
  if (merging_is_cheaper(runs, args.in.size)) {
    for (; runs.count > 1; std::swap(here, there)) {
      merge_pairs(context, runs, items(), there, args.key);
    }
  } else {
    local_sort(context, items(), args.key, there);
    std::swap(here, there);
  }
  if (here != (last ? args.out : scratch)) {
    context.work(Work::copy, items().bytes(), [&] { copy_items(context.pool, items(), there); });
  }
}

}  // namespace tidesort
