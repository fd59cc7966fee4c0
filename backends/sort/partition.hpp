// Step 1: the ranks of a level agree on buckets, and each deals its items into them.
//
// A Partition is one rank's items in scratch, in the order of their buckets, with the tables that
// its threads need to deal and sort them. Nothing allocates after `reserve`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/buckets.hpp"
#include "sort/cache_sort.hpp"
#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

class Partition {
 public:
  // `most` is the most items that any rank holds. It must be the same on all ranks.
  Partition(Context& context, const SortArgs& args, std::byte* scratch, std::uint64_t most);

  // Also starts the threads.
  void reserve();
  [[nodiscard]] std::size_t most_buckets() const;

  // Collective over the level's ranks, which all get the same buckets.
  void deal(const Level& level, Items items);
  // Local. Deals into buckets that suit these items alone.
  void deal_alone(Items items);
  // Local. Collects each bucket from the pieces that arrived in the output array, in their order.
  // `pieces` has the start of each, and then the end. Returns false, and does nothing, if dealing
  // the items again would be faster.
  bool collect(std::span<const std::size_t> pieces);

  // Sorts the bucket at these positions where it is. It may overwrite the output array.
  void sort_early(std::size_t begin, std::size_t end);
  // Sorts every bucket into the output array.
  void sort_into_output();

  [[nodiscard]] Items items() const { return {scratch_, start(buckets_.count()), args_.in.size}; }
  [[nodiscard]] const Buckets& buckets() const { return buckets_; }
  // The position of a bucket's first item.
  [[nodiscard]] std::size_t start(std::size_t bucket) const { return starts_[bucket]; }

 private:
  [[nodiscard]] std::span<Word> sample_space(std::size_t buckets);
  void fit_and_deal(std::size_t buckets, std::span<const Word> sample, Items items);
  void count_with_threads(Items items);
  void deal_with_threads(Items items);
  void collect_buckets(std::span<const std::size_t> pieces, std::size_t first, std::size_t end);

  Context& context_;
  const SortArgs& args_;
  std::byte* scratch_;
  std::uint64_t most_;
  std::size_t touched_ = 0;  // The bytes of scratch that have pages.
  Buckets buckets_;
  Table<std::size_t> starts_;   // Of each bucket, and then the end.
  Table<CacheSorter> sorters_;  // One for each thread that may read keys.
};

}  // namespace tidesort
