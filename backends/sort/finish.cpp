#include "sort/finish.hpp"

#include <algorithm>
#include <atomic>

#include "sort/arrivals.hpp"
#include "sort/bucket_sort.hpp"

namespace tidesort {
namespace {

// For a bucket that has no room after its place, as the last never has. The unread pieces must all
// be in scratch. The remaining buckets are collected in their places, and that frees scratch for
// sorting them. `starts` has room for their bounds, and holds those of the first, which has been
// found.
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

// Collects one bucket at a time just after its place in the output array, where it stays in the
// cache, and sorts it into its place. Unread pieces that are in the way first move to scratch.
//
//   output    | sorted --> | place | bucket |        | piece 3 |
//   scratch   | piece 0 |  kept piece 1  | piece 2 |           |
void stream_buckets(const SortArgs& args, Partition& partition, const Received& received) {
  const Items output = args.output();
  Arrivals arrivals(partition.buckets(), output, received, received.first);
  std::size_t bucket = received.first;
  std::size_t done = 0;
  std::size_t length = arrivals.next_bucket();
  for (; done + 2 * length <= output.count; length = arrivals.next_bucket()) {
    arrivals.vacate(done + 2 * length, partition.scratch());
    std::byte* const place = args.out + done * output.size;
    std::byte* const items = place + length * output.size;
    arrivals.take(items);
    sort_bucket(partition.sorters()[0], items, place, length, output.size);
    done += length;
    ++bucket;
  }
  const std::span starts = partition.starts().subspan(bucket, received.end + 1 - bucket);
  starts[0] = done;
  starts[1] = done + length;
  arrivals.vacate(output.count, partition.scratch());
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
  const Kept& kept = context.kept;
  const Received received = describe_pieces(partition.buckets(), items, pieces, kept);
  const std::size_t threads = partition.sorters().size();
  if (!received.worth_collecting() || received.buckets() < threads) {
    context.work(Work::copy, kept.items.bytes(), [&] {
      copy_items(context.pool, kept.items, args.out + kept.target * items.size);
    });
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
