// The local sort of bare keys, which are items that consist of one number. Equal items are
// identical, so even an unstable sort gives the stable result.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "sort/local_sort.hpp"
#include "sort/word_sort.hpp"

namespace tidesort {
namespace {

void count_bytes(Items items, const Key& key, std::byte* out) {
  std::array<std::size_t, 256> counts{};
  for (std::size_t index = 0; index < items.count; ++index) {
    ++counts[std::to_integer<std::size_t>(items.data[index])];
  }
  for (Word word = 0; word < counts.size(); ++word) {
    const Word bits = key.bits_of(word);
    out = std::fill_n(out, counts[bits], static_cast<std::byte>(bits));
  }
}

template <class Unsigned>
void sort_numbers(Context& context, Items items, const Key& key, std::byte* scratch) {
  const std::span words(reinterpret_cast<Unsigned*>(scratch), items.count);
  key.with_word(0, [&](auto word_of) {
    sort_words(context, words, [word_of, data = items.data](std::size_t index) {
      return static_cast<Unsigned>(word_of(data + index * sizeof(Unsigned)));
    });
  });
  if (key.spec().type == TIDESORT_UNSIGNED && key.spec().big_endian == 0) return;

  // Floats can be equal without being identical: zeros differ in sign, and NaNs in payload. So
  // those are copied from the input, in their input order.
  constexpr Unsigned kNan = std::numeric_limits<Unsigned>::max();
  constexpr Unsigned kZero = kNan / 2 + 1;
  auto [zero, zeros_end] = std::equal_range(words.begin(), words.end(), kZero);
  auto nan = std::lower_bound(words.begin(), words.end(), kNan);
  Chunks(context.pool, items.count, items.size).each([&](auto, std::size_t begin, std::size_t end) {
    for (Unsigned& word : words.subspan(begin, end - begin)) {
      word = static_cast<Unsigned>(key.bits_of(word));
    }
  });
  if (key.spec().type != TIDESORT_FLOAT) return;
  for (std::size_t index = 0; zero != zeros_end || nan != words.end(); ++index) {
    const Word word = key.word(items[index], 0);
    if (word == kZero) *zero++ = load<Unsigned>(items[index]);
    if (word == kNan) *nan++ = load<Unsigned>(items[index]);
  }
}

}  // namespace

void sort_bare_keys(Context& context, Items items, const Key& key, std::byte* scratch) {
  switch (items.size) {
    case 1:
      return count_bytes(items, key, scratch);
    case 2:
      return sort_numbers<std::uint16_t>(context, items, key, scratch);
    case 4:
      return sort_numbers<std::uint32_t>(context, items, key, scratch);
    default:
      return sort_numbers<std::uint64_t>(context, items, key, scratch);
  }
}

}  // namespace tidesort
