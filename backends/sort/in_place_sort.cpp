#include "sort/in_place_sort.hpp"

#include <algorithm>

namespace tidesort {
namespace {

// Merges the sorted runs before and after `middle`. A rotation exchanges the end of the first run
// with the start of the second, which leaves two shorter merges.
// NOLINTNEXTLINE(misc-no-recursion)
void merge_by_rotation(CacheSorter& sorter, std::byte* data, Items items, std::size_t middle) {
  const Key& key = sorter.key();
  if (middle == 0 || middle == items.count) return;
  if (key.compare(items[middle - 1], items[middle]) <= 0) return;
  if (items.count <= sorter.capacity()) return sorter.sort(items, data);
  const std::size_t half = items.count / 2;
  const std::size_t kept = first_failing(
      half - std::min(half, items.count - middle), std::min(half, middle),
      [&](std::size_t at) { return key.compare(items[at], items[middle + half - at - 1]) <= 0; });
  const auto address = [&](std::size_t at) { return data + at * items.size; };
  std::rotate(address(kept), address(middle), address(middle + half - kept));
  merge_by_rotation(sorter, data, items.slice(0, half), kept);
  merge_by_rotation(sorter, address(half), items.slice(half, items.count), middle - kept);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
void merge_sort_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                         std::size_t size) {
  const Items all{items, count, size};
  if (sorter.key().in_order(all)) return;
  if (count <= sorter.capacity()) return sorter.sort(all, items);
  const std::size_t half = count / 2;
  merge_sort_in_place(sorter, items, half, size);
  merge_sort_in_place(sorter, items + half * size, count - half, size);
  merge_by_rotation(sorter, items, all, half);
}

}  // namespace tidesort
