#include "sort/bucket_sort.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "sort/in_place_sort.hpp"
#include "sort/scatter.hpp"

namespace tidesort {
namespace {

using InnerEnds = std::array<Word, tuning::kMostInnerBuckets>;

// The same positions in two arrays. The items are `here`, and `there` is free.
struct Twins {
  std::byte* here;
  std::byte* there;
  std::size_t count;
  std::size_t size;

  [[nodiscard]] Items items() const { return {here, count, size}; }
};

// Returns the ends of the buckets. It is not inlined, so that its tables leave the stack before the
// buckets are sorted.
[[gnu::noinline]] std::span<const Word> scatter_again(CacheSorter& sorter, Twins twins,
                                                      InnerEnds& ends) {
  const Key& key = sorter.key();
  const std::size_t keys = std::min(ends.size(), sorter.capacity() / key.words());
  const std::span sample = sorter.tables().first(keys * key.words());
  sample_keys(key, twins.items(), sample);
  Buckets buckets(key);
  buckets.fit(std::clamp(twins.count / tuning::kBucketItems, tuning::kQuantiles, ends.size()),
              sample, sorter.tables().last(keys), sorter.words());
  const std::span cursors = std::span(ends).first(buckets.count());
  count_buckets(buckets, twins.items(), cursors.data());
  Word start = 0;
  for (Word& cursor : cursors) start += std::exchange(cursor, start);
  scatter_items(buckets, twins.items(), cursors.data(), twins.there);
  return cursors;
}

// NOLINTNEXTLINE(misc-no-recursion)
void sort_twins(CacheSorter& sorter, Twins twins, bool stay, std::size_t depth);

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] void scatter_and_sort(CacheSorter& sorter, Twins twins, bool stay,
                                        std::size_t depth) {
  InnerEnds ends;
  std::size_t begin = 0;
  for (const Word end : scatter_again(sorter, twins, ends)) {
    const std::size_t offset = begin * twins.size;
    sort_twins(sorter, {twins.there + offset, twins.here + offset, end - begin, twins.size}, !stay,
               depth + 1);
    begin = end;
  }
}

// The sorted items end up `here` if `stay` is set, and otherwise `there`.
// NOLINTNEXTLINE(misc-no-recursion)
void sort_twins(CacheSorter& sorter, Twins twins, bool stay, std::size_t depth) {
  const Items items = twins.items();
  if (!sorter.key().in_order(items)) {
    if (items.count <= sorter.capacity()) {
      sorter.sort(items, twins.there);
      if (stay) std::memcpy(twins.here, twins.there, items.bytes());
      return;
    }
    if (depth < tuning::kMostNestedScatters) return scatter_and_sort(sorter, twins, stay, depth);
    merge_sort_in_place(sorter, twins.here, items.count, items.size);
  }
  if (!stay) std::copy_n(twins.here, items.bytes(), twins.there);
}

}  // namespace

void sort_bucket(CacheSorter& sorter, std::byte* from, std::byte* to, std::size_t count,
                 std::size_t size) {
  sort_twins(sorter, {from, to, count, size}, false, 0);
}

void sort_bucket_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                          std::size_t size, std::span<std::byte> spare) {
  if (count * size > spare.size()) return merge_sort_in_place(sorter, items, count, size);
  sort_twins(sorter, {items, spare.data(), count, size}, true, 0);
}

}  // namespace tidesort
