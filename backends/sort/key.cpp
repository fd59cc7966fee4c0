#include "sort/key.hpp"

#include <algorithm>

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

}  // namespace

Key::Key(const tidesort_key* key) : spec_(key != nullptr ? *key : tidesort_key{}) {
  if (spec_.column_bytes == 0) spec_.column_bytes = sizeof(Word);
  if (spec_.columns == 0) spec_.columns = 1;
  if (spec_.extract != nullptr) spec_.offset = 0;
  spec_.big_endian = spec_.big_endian != 0 && spec_.column_bytes > 1 ? 1 : 0;
  packed_ = spec_.type == TIDESORT_UNSIGNED && spec_.big_endian == 0;
  words_ = packed_ ? (bytes() + sizeof(Word) - 1) / sizeof(Word) : spec_.columns;
  whole_words_ =
      spec_.big_endian == 0 && spec_.type != TIDESORT_FLOAT && bytes() == words_ * sizeof(Word);
}

std::string Key::argument_error(std::size_t item_bytes) const {
  using std::to_string;
  if (spec_.type < TIDESORT_UNSIGNED || spec_.type > TIDESORT_FLOAT) {
    return "key type " + to_string(spec_.type) + " is not unsigned (0), signed (1) or float (2)";
  }
  const std::size_t narrowest = spec_.type == TIDESORT_FLOAT ? 2 : 1;
  if (!std::has_single_bit(spec_.column_bytes) || spec_.column_bytes < narrowest ||
      spec_.column_bytes > sizeof(Word)) {
    return "a key column has " + to_string(spec_.column_bytes) +
           " bytes; integers take 1, 2, 4 or 8, and floats 2, 4 or 8";
  }
  if (spec_.columns > TIDESORT_MAX_KEY_BYTES || words_ > TIDESORT_MAX_KEY_COLUMNS) {
    return "the key has " + to_string(spec_.columns) + " columns of " +
           to_string(spec_.column_bytes) + " bytes; the most is 32, or 256 unsigned bytes";
  }
  if (spec_.extract == nullptr &&
      (spec_.offset > item_bytes || bytes() > item_bytes - spec_.offset)) {
    return "a key of " + to_string(bytes()) + " bytes at offset " + to_string(spec_.offset) +
           " does not fit an item of " + to_string(item_bytes) + " bytes";
  }
  return {};
}

inline const std::byte* Key::locate(const std::byte* item, KeyWords& buffer) const {
  if (spec_.extract == nullptr) return item + spec_.offset;
  spec_.extract(item, buffer.data(), spec_.arg);
  return reinterpret_cast<const std::byte*>(buffer.data());
}

inline Word Key::decode(const std::byte* key, std::size_t index) const {
  if (packed_) {
    const std::size_t start = index * sizeof(Word);
    return load_bytes(key + start, std::min(sizeof(Word), bytes() - start));
  }
  const std::size_t width = spec_.column_bytes;
  Word bits = load_bytes(key + index * width, width);
  if (spec_.big_endian != 0) bits = swap_bytes(bits, width);
  if (spec_.type == TIDESORT_FLOAT) return order_float(bits, width);
  return spec_.type == TIDESORT_SIGNED ? bits ^ sign_bit(width) : bits;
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
  const Word flip = flipped_bits();
  const std::size_t stride = packed_ ? sizeof(Word) : spec_.column_bytes;
  const std::size_t width = std::min(stride, bytes() - index * stride);
  const std::size_t offset = spec_.offset + index * stride;
  const auto integer = [&]<class T>(T) {
    return body([offset, flip](const std::byte* item) { return load<T>(item + offset) ^ flip; });
  };
  const auto real = [&]<class T>(T) {
    return body(
        [offset](const std::byte* item) { return order_float(load<T>(item + offset), sizeof(T)); });
  };
  if (spec_.extract == nullptr && spec_.big_endian == 0) {
    const bool is_float = spec_.type == TIDESORT_FLOAT;
    if (width == 8) return is_float ? real(std::uint64_t{}) : integer(std::uint64_t{});
    if (width == 4) return is_float ? real(std::uint32_t{}) : integer(std::uint32_t{});
    if (width == 2 && !is_float) return integer(std::uint16_t{});
    if (width == 1) return integer(std::uint8_t{});
  } else if (whole_words_) {
    return body([extract = spec_.extract, arg = spec_.arg, index, flip](const std::byte* item) {
      KeyWords buffer;
      extract(item, buffer.data(), arg);
      return buffer[index] ^ flip;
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
        whole_words_ ? load<Word>(key + index * sizeof(Word)) ^ flip : decode(key, index);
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
  if (words_ > 2 && std::memcmp(key, other_key, bytes()) == 0) return 0;
  for (std::size_t index = words_; index-- > 0;) {
    const Word mine = decode(key, index);
    const Word theirs = decode(other_key, index);
    if (mine != theirs) return static_cast<int>(mine > theirs) - static_cast<int>(mine < theirs);
  }
  return 0;
}

}  // namespace tidesort
