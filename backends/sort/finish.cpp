#include "sort/finish.hpp"

#include <algorithm>
#include <atomic>

#include "sort/arrivals.hpp"
#include "sort/bucket_sort.hpp"

namespace tidesort {
namespace {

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
  Arrivals arrivals(partition.buckets(), output, received, received.first);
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
  const Received received = describe_pieces(partition.buckets(), items, pieces);
  const std::size_t threads = partition.sorters().size();
  if (!received.worth_collecting() || received.buckets() < threads) {
    partition.scatter_alone(items);
    return sort_partition(context, args, partition);
  }
  // Threads would overwrite each other's unread pieces, so they first collect all buckets. A single
  // thread collects as it sorts, and its copy is only charged here.
  context.work(Work::copy, items.bytes(), [&] {
    if (threads > 1) partition.collect(items, received);
  });
  work_on_buckets(context, args.key, items, received.buckets(), [&] {
    if (threads == 1) return stream_buckets(args, partition, received);
    sort_buckets(context.pool, args, partition, received.first, received.end);
  });
}

void sort_partition(Context& context, const SortArgs& args, Partition& partition) {
  const std::size_t buckets = partition.buckets().count();
  work_on_buckets(context, args.key, args.output(), buckets, [&] {
    if (partition.sorted_alone()) return copy_items(context.pool, partition.items(), args.out);
    sort_buckets(context.pool, args, partition, 0, buckets);
  });
}

}  // namespace tidesort
