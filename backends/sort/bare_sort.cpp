#include "sort/bare_sort.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace tidesort {
namespace {

void count_bytes(const Key& key, Items items, std::byte* to) {
  std::array<std::size_t, 256> counts{};
  for (const std::byte item : std::span(items.data, items.count)) {
    ++counts[std::to_integer<std::size_t>(item)];
  }
  for (Word word = 0; word < counts.size(); ++word) {
    const Word bits = word ^ key.flipped_bits();
    to = std::fill_n(to, counts[bits], static_cast<std::byte>(bits));
  }
}

template <class Signed>
void sort_integers(const Key& key, Items items, std::byte* to, const WordSorter& sorter) {
  std::memcpy(to, items.data, items.bytes());
  const std::span numbers(reinterpret_cast<Signed*>(to), items.count);
  if (key.top().type == TIDESORT_SIGNED) {
    sorter.vector_sort(numbers);
  } else {
    sorter.vector_sort(std::span(reinterpret_cast<std::make_unsigned_t<Signed>*>(to), items.count));
  }
  if (key.top().descending) std::ranges::reverse(numbers);
}

}  // namespace

void sort_bare_keys(const Key& key, Items items, std::byte* to, const WordSorter& sorter) {
  switch (items.size) {
    case 1:
      return count_bytes(key, items, to);
    case 2:
      return sort_integers<std::int16_t>(key, items, to, sorter);
    case 4:
      return sort_integers<std::int32_t>(key, items, to, sorter);
    default:
      return sort_integers<std::int64_t>(key, items, to, sorter);
  }
}

}  // namespace tidesort
