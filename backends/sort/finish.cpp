#include "sort/finish.hpp"

#include <algorithm>
#include <atomic>

#include "sort/arrivals.hpp"
#include "sort/bucket_sort.hpp"

namespace tidesort {
namespace {

// What arrived: the starts of the pieces, and the range of buckets that they hold.
struct Received {
  std::span<const std::size_t> pieces;
  std::size_t first, end;
  std::size_t run;  // The mean number of items that a piece has for a bucket.

  [[nodiscard]] std::size_t buckets() const { return end - first; }
};

Received describe(const Buckets& buckets, Items items, std::span<const std::size_t> pieces) {
  if (pieces.size() < 2 || buckets.count() == 1) return {};
  Extent held;
  for (std::size_t piece = 0; piece + 1 < pieces.size(); ++piece) {
    held.add(buckets.of(items[pieces[piece]]));
    held.add(buckets.of(items[pieces[piece + 1] - 1]));
  }
  const std::size_t runs = (held.high + 1 - held.low) * (pieces.size() - 1);
  return {pieces, held.low, held.high + 1, items.count / runs};
}

// For when scratch has no room for a bucket beside the unread pieces, which must all be there. The
// remaining buckets are collected in the output array, and that frees scratch for sorting them.
// `starts` has room for their bounds, and holds those of the first, which has been found.
void sort_rest_in_place(const SortArgs& args, Partition& partition, Arrivals& arrivals,
                        std::span<std::size_t> starts) {
  const std::size_t size = args.in.size;
  for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
    if (at > 0) starts[at + 1] = starts[at] + arrivals.next_bucket();
    arrivals.take(args.out + starts[at] * size);
  }
  for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
    sort_bucket_in_place(partition.sorters()[0], args.out + starts[at] * size,
                         starts[at + 1] - starts[at], size,
                         {partition.scratch(), args.output().bytes()});
  }
}

// Collects one bucket at a time at the start of scratch, where it stays in the cache, and sorts it
// into the output array. Unread pieces that are in its way first move to the end of scratch.
//
//   output    | sorted -->        | piece 2 | piece 3 |
//   scratch   | bucket |      <-- | piece 1 | piece 0 |
void stream_buckets(const SortArgs& args, Partition& partition, const Received& received) {
  const Items output = args.output();
  Arrivals arrivals(partition.buckets(), output, received.pieces, received.first, received.run);
  CacheSorter& sorter = partition.sorters()[0];
  std::byte* const scratch = partition.scratch();
  std::byte* top = scratch + output.bytes();
  std::size_t bucket = received.first;
  std::size_t done = 0;
  std::size_t length = 0;
  for (; bucket < received.end; ++bucket, done += length) {
    length = arrivals.next_bucket();
    top = arrivals.vacate(output[done + length], top);
    if (scratch + length * output.size > top) break;
    arrivals.take(scratch);
    sort_bucket(sorter, scratch, args.out + done * output.size, length, output.size);
  }
  if (bucket == received.end) return;
  const std::span starts = partition.starts().subspan(bucket, received.end + 1 - bucket);
  starts[0] = done;
  starts[1] = done + length;
  arrivals.vacate(output[output.count], top);
  sort_rest_in_place(args, partition, arrivals, starts);
}

// Threads would overwrite each other's unread pieces, so they first collect all buckets in scratch.
void collect_buckets(ThreadPool& pool, Items items, Partition& partition,
                     const Received& received) {
  const std::span starts = partition.starts();
  std::fill_n(starts.begin(), received.first, 0);
  std::ranges::fill(starts.subspan(received.end), items.count);
  const Chunks chunks(pool, received.buckets(), items.bytes() / received.buckets());
  chunks.each([&](auto, std::size_t begin, std::size_t end) {
    Arrivals arrivals(partition.buckets(), items, received.pieces, received.first + begin,
                      received.run);
    std::size_t done = arrivals.skipped();
    for (std::size_t& start : starts.subspan(received.first + begin, end - begin)) {
      start = done;
      done += arrivals.next_bucket();
      arrivals.take(partition.scratch() + start * items.size);
    }
  });
}

// Buckets differ in size, so threads take a few at a time.
void sort_buckets(ThreadPool& pool, const SortArgs& args, Partition& partition, std::size_t first,
                  std::size_t end) {
  const std::span sorters = partition.sorters();
  const std::span starts = partition.starts();
  const std::size_t few = (end - first) / (sorters.size() * tuning::kTurnsPerThread) + 1;
  std::atomic<std::size_t> taken = first;
  pool.run(std::min(end - first, sorters.size()), [&](std::size_t thread) {
    for (std::size_t mine = 0; (mine = taken.fetch_add(few)) < end;) {
      for (std::size_t bucket = mine; bucket < std::min(mine + few, end); ++bucket) {
        const std::size_t offset = starts[bucket] * args.in.size;
        sort_bucket(sorters[thread], partition.scratch() + offset, args.out + offset,
                    starts[bucket + 1] - starts[bucket], args.in.size);
      }
    }
  });
}

}  // namespace

void finish(Context& context, const SortArgs& args, Partition& partition,
            std::span<const std::size_t> pieces) {
  const Items items = args.output();
  const Received received = describe(partition.buckets(), items, pieces);
  const std::size_t threads = partition.sorters().size();
  if (received.run < tuning::kFewestRunItems || received.buckets() < threads) {
    partition.deal_alone(items);
    return sort_partition(context, args, partition);
  }
  // A single thread collects as it sorts, so its copy is only charged here.
  context.work(Work::copy, items.bytes(), [&] {
    if (threads > 1) collect_buckets(context.pool, items, partition, received);
  });
  work_on_buckets(context, args.key, items, received.buckets(), [&] {
    if (threads == 1) return stream_buckets(args, partition, received);
    sort_buckets(context.pool, args, partition, received.first, received.end);
  });
}

void sort_partition(Context& context, const SortArgs& args, Partition& partition) {
  const std::size_t buckets = partition.buckets().count();
  work_on_buckets(context, args.key, args.output(), buckets,
                  [&] { sort_buckets(context.pool, args, partition, 0, buckets); });
}

}  // namespace tidesort
