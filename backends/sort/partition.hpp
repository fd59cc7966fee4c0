// Phase 1: the ranks of a level agree on buckets, and each scatters its items into them.
//
// A Partition is one rank's items in scratch, in the order of their buckets, with the tables that
// its threads need to scatter and sort them. Nothing allocates after `reserve`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/arrivals.hpp"
#include "sort/buckets.hpp"
#include "sort/cache_sort.hpp"
#include "sort/context.hpp"
#include "sort/early_sort.hpp"
#include "sort/levels.hpp"

namespace tidesort {

class Partition {
 public:
  // `most` is the most items that any rank holds. It must be the same on all ranks.
  Partition(Context& context, const SortArgs& args, std::byte* scratch, std::uint64_t most);

  // For `total` items on all ranks. It also starts the threads.
  void reserve(std::uint64_t total);
  [[nodiscard]] std::size_t most_buckets() const { return starts_.size() - 1; }

  // Collective over the level's ranks, which all get the same buckets. `pieces` is what the
  // exchange of the previous level returned. `items` must stay whole until `sort_early`.
  void scatter(const Level& level, Items items, std::span<const std::size_t> pieces);
  // Collective over the level's ranks. `totals` has their items before every `stride`-th bucket. If
  // those show that the sample misled, it scatters by a new one and returns true, once in a level.
  bool scatter_again_if_misled(const Level& level, std::span<const std::uint64_t> totals,
                               std::size_t stride);
  // Local. Scatters into buckets that suit these items alone.
  void scatter_alone(Items items);
  // Whether that call sorted them, which for some keys is the fastest way to scatter.
  [[nodiscard]] bool sorted_alone() const {
    return buckets_.count() > 1 && sorting_is_faster(items());
  }
  // Local. Keeps the buckets, and collects each from the pieces.
  void collect(Items items, const Received& received);

  // Sorts these buckets where they are. It may overwrite the output array.
  void sort_early(const BucketSet& chosen);

  [[nodiscard]] Items items() const { return {scratch_, start(buckets_.count()), args_.in.size}; }
  [[nodiscard]] const Buckets& buckets() const { return buckets_; }
  // The position of a bucket's first item.
  [[nodiscard]] std::size_t start(std::size_t bucket) const { return starts_[bucket]; }
  [[nodiscard]] std::size_t bucket_at(std::size_t position) const {
    return first_failing(0, buckets_.count(), [&](auto at) { return start(at + 1) <= position; });
  }

  // For the last phase, which may put other items in scratch.
  [[nodiscard]] std::byte* scratch() const { return scratch_; }
  [[nodiscard]] std::span<std::size_t> starts() { return starts_; }
  [[nodiscard]] std::span<CacheSorter> sorters() { return sorters_; }

 private:
  [[nodiscard]] std::span<Word> sample_space(std::size_t buckets);
  void sample_and_scatter(const Level& level, std::uint64_t seed);
  [[nodiscard]] std::uint64_t hash_keys(Items items);
  void fit_and_scatter(std::size_t buckets, std::span<const Word> sample, Items items);
  template <class Prepare>
  void scatter_with(Items items, Prepare prepare);
  [[nodiscard]] bool sorting_is_faster(Items items) const;
  void sort_whole(Items items);
  void count_with_threads(Items items);
  void scatter_with_threads(Items items);

  Context& context_;
  const SortArgs& args_;
  std::byte* scratch_;
  std::uint64_t most_;
  std::size_t touched_ = 0;  // The bytes of scratch that have pages.
  Items source_{};           // What the current level scattered.
  Buckets buckets_;
  bool first_sample_ = false;   // Whether they are from this level's first sample.
  bool lasting_ = false;        // Whether the buckets are fine enough for all further levels.
  Table<std::size_t> starts_;   // Of each bucket, and then the end.
  Table<CacheSorter> sorters_;  // One for each thread that may read keys.
};

}  // namespace tidesort
