#include "sort/key.hpp"

#include <algorithm>

#include "sort/vectorized.hpp"

namespace tidesort {
namespace {

Word sign_bit(std::size_t bytes) { return Word{1} << (8 * bytes - 1); }
Word all_bits(std::size_t bytes) { return ~Word{0} >> (64 - 8 * bytes); }
Word swap_bytes(Word bits, std::size_t bytes) {
  return __builtin_bswap64(bits) >> (64 - 8 * bytes);
}

Word load_bytes(const std::byte* address, std::size_t bytes) {
  if (bytes == 8) return load<std::uint64_t>(address);
  if (bytes == 4) return load<std::uint32_t>(address);
  Word bits = 0;
  for (std::size_t i = 0; i < bytes; ++i) bits |= std::to_integer<Word>(address[i]) << (8 * i);
  return bits;
}

inline Word order_float(Word bits, std::size_t bytes) {
  const Word infinity = bytes == 8 ? 0x7ff0000000000000 : bytes == 4 ? 0x7f800000 : 0x7c00;
  const Word sign = sign_bit(bytes);
  const Word magnitude = bits & (sign - 1);
  if (magnitude > infinity) return all_bits(bytes);
  const Word negative = Word{0} - (bits >> (8 * bytes - 1));
  return sign + ((magnitude ^ negative) - negative);
}

// Maps a column's bits to its word. A descending float changes its sign, so NaNs stay last. The
// least time wraps around to the end.
inline Word order_bits(Word bits, Column column) {
  const Word flip = column.flipped_bits();
  if (column.type == TIDESORT_FLOAT) return order_float(bits ^ flip, column.bytes);
  return (bits - (column.type == TIDESORT_TIME && !column.descending ? 1 : 0)) ^ flip;
}

}  // namespace

Word Column::flipped_bits() const {
  if (type == TIDESORT_FLOAT) return descending ? sign_bit(bytes) : 0;
  return (type != TIDESORT_UNSIGNED ? sign_bit(bytes) : 0) ^ (descending ? all_bits(bytes) : 0);
}

inline const std::byte* Key::locate(const std::byte* item, KeyWords& buffer) const {
  if (extract_ == nullptr) return item;
  extract_(item, buffer.data(), arg_);
  return reinterpret_cast<const std::byte*>(buffer.data());
}

inline Word Key::decode(const std::byte* key, std::size_t index) const {
  const Column column = columns_[index];
  const Word bits = load_bytes(key + column.offset, column.bytes);
  return order_bits(column.big_endian ? swap_bytes(bits, column.bytes) : bits, column);
}

Word Key::word(const std::byte* item, std::size_t index) const {
  KeyWords buffer;
  return decode(locate(item, buffer), index);
}

void Key::all_words(const std::byte* item, Word* out) const {
  KeyWords buffer;
  const std::byte* key = locate(item, buffer);
  for (std::size_t index = 0; index < words_; ++index) out[index] = decode(key, index);
}

// Calls `body` with the fastest available function that maps an item to word `index` of its key.
template <class Body>
auto Key::with_word(std::size_t index, Body body) const {
  const Column column = columns_[index];
  const Word flip = column.flipped_bits();
  const std::size_t width = column.bytes;
  const std::size_t offset = column.offset;
  const auto integer = [&]<class T>(T) {
    return body([offset, flip](const std::byte* item) { return load<T>(item + offset) ^ flip; });
  };
  const auto real = [&]<class T>(T) {
    return body([offset, flip](const std::byte* item) {
      return order_float(load<T>(item + offset) ^ flip, sizeof(T));
    });
  };
  const bool is_float = column.type == TIDESORT_FLOAT;
  if (extract_ == nullptr && (column.is_integer() || (is_float && !column.big_endian))) {
    if (width == 8) return is_float ? real(std::uint64_t{}) : integer(std::uint64_t{});
    if (width == 4) return is_float ? real(std::uint32_t{}) : integer(std::uint32_t{});
    if (width == 2 && !is_float) return integer(std::uint16_t{});
    if (width == 1) return integer(std::uint8_t{});
  } else if (extract_ == nullptr && width == 8 && !is_float) {
    return body([column](const std::byte* item) {
      const Word bits = load<Word>(item + column.offset);
      return order_bits(column.big_endian ? swap_bytes(bits, 8) : bits, column);
    });
  } else if (whole_words_) {
    return body([extract = extract_, arg = arg_, offset, flip](const std::byte* item) {
      KeyWords buffer;
      extract(item, buffer.data(), arg);
      return load<Word>(reinterpret_cast<const std::byte*>(buffer.data()) + offset) ^ flip;
    });
  }
  return body([this, index](const std::byte* item) { return word(item, index); });
}

Extent Key::read(Items items, std::size_t index, Word* out) const {
  return with_word(index, [items, out](auto word_of) {
    Extent extent;
    const auto [data, count, size] = items;
    for (std::size_t at = 0; at < count; ++at) extent.add(out[at] = word_of(data + at * size));
    return extent;
  });
}

Extent Key::read(Items items, std::span<const Word> entries, Word mask, std::size_t index,
                 Word* out) const {
  return with_word(index, [&](auto word_of) {
    Extent extent;
    const Items from = items;  // Local copies cannot be aliased, so they stay in registers.
    const Word position = mask;
    Word* next = out;
    for (const Word entry : entries) extent.add(*next++ = word_of(from[entry & position]));
    return extent;
  });
}

void Key::stream(Items items, std::size_t index, Word* out) const {
  with_word(index, [items, out](auto word_of) {
    const auto read_all = [=](auto size) {
      for (std::size_t at = 0; at < items.count; ++at) out[at] = word_of(items.data + at * size);
    };
    if (items.size == 8) return vectorized([=] { read_all(std::integral_constant<int, 8>{}); });
    if (items.size == 4) return vectorized([=] { read_all(std::integral_constant<int, 4>{}); });
    read_all(items.size);
  });
}

bool Key::in_order(Items items) const {
  return with_word(words_ - 1, [&](auto top_of) {
    Word previous = items.count > 0 ? top_of(items[0]) : 0;
    for (std::size_t at = 1; at < items.count; ++at) {
      const Word top = top_of(items[at]);
      if (top < previous) return false;
      if (words_ > 1 && top == previous && compare(items[at - 1], items[at]) > 0) return false;
      previous = top;
    }
    return true;
  });
}

Key::Difference Key::difference(const std::byte* item, const Word* other) const {
  KeyWords buffer;
  const std::byte* key = locate(item, buffer);
  const Word flip = flipped_bits();
  for (std::size_t index = words_; index-- > 0;) {
    const Word mine =
        whole_words_ ? load<Word>(key + columns_[index].offset) ^ flip : decode(key, index);
    if (mine != other[index]) return {index + 1, mine};
  }
  return {0, 0};
}

int Key::compare(const std::byte* item, const Word* other) const {
  const auto [words, word] = difference(item, other);
  if (words == 0) return 0;
  return word < other[words - 1] ? -1 : 1;
}

int Key::compare(const std::byte* item, const std::byte* other) const {
  KeyWords buffer;
  KeyWords other_buffer;
  const std::byte* key = locate(item, buffer);
  const std::byte* other_key = locate(other, other_buffer);
  if (adjacent_ && words_ > 2 && std::memcmp(key + begin_, other_key + begin_, end_ - begin_) == 0)
    return 0;
  for (std::size_t index = words_; index-- > 0;) {
    const Word mine = decode(key, index);
    const Word theirs = decode(other_key, index);
    if (mine != theirs) return mine < theirs ? -1 : 1;
  }
  return 0;
}

}  // namespace tidesort
