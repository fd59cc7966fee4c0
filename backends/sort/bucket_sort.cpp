#include "sort/bucket_sort.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sort/inner_buckets.hpp"
#include "sort/scatter.hpp"

namespace tidesort {
namespace {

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
                                                      InnerCursors& ends) {
  Buckets buckets(sorter.key());
  const std::span cursors = fit_inner_buckets(sorter, twins.items(), twins.there, buckets, ends);
  scatter_items(buckets, twins.items(), cursors.data(), twins.there);
  return cursors;
}

// NOLINTNEXTLINE(misc-no-recursion)
void sort_twins(CacheSorter& sorter, Twins twins, bool stay);

// Sorts all inner buckets but one that has most of the items, which it returns. So each nested call
// has at most half of them, which bounds the stack.
// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] Twins scatter_and_sort(CacheSorter& sorter, Twins twins, bool stay) {
  InnerCursors ends;
  Twins left{twins.there, twins.here, 0, twins.size};
  std::size_t begin = 0;
  for (const Word end : scatter_again(sorter, twins, ends)) {
    const std::size_t offset = begin * twins.size;
    const Twins inner{twins.there + offset, twins.here + offset, end - begin, twins.size};
    if (inner.count > twins.count / 2) {
      left = inner;
    } else {
      sort_twins(sorter, inner, !stay);
    }
    begin = end;
  }
  return left;
}

// The sorted items end up `here` if `stay` is set, and otherwise `there`.
// NOLINTNEXTLINE(misc-no-recursion)
void sort_twins(CacheSorter& sorter, Twins twins, bool stay) {
  for (; !sorter.key().in_order(twins.items()); stay = !stay) {
    if (twins.count <= sorter.capacity()) {
      sorter.sort(twins.items(), twins.there);
      if (stay) std::memcpy(twins.here, twins.there, twins.items().bytes());
      return;
    }
    twins = scatter_and_sort(sorter, twins, stay);
  }
  if (!stay) std::copy_n(twins.here, twins.items().bytes(), twins.there);
}

}  // namespace

void sort_bucket(CacheSorter& sorter, std::byte* from, std::byte* to, std::size_t count,
                 std::size_t size) {
  sort_twins(sorter, {from, to, count, size}, false);
}

bool lacks_room(const CacheSorter& sorter, Items items, std::size_t spare_bytes) {
  return items.bytes() > spare_bytes && items.count > sorter.capacity() &&
         !sorter.key().in_order(items);
}

void sort_bucket_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                          std::size_t size, std::span<std::byte> spare) {
  if (count * size <= spare.size()) {
    sort_twins(sorter, {items, spare.data(), count, size}, true);
  } else if (count <= sorter.capacity()) {
    sorter.sort({items, count, size}, items);
  }
}

}  // namespace tidesort
