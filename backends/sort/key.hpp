// Every kind of key, seen as unsigned 64-bit words with the same order. The last word is the most
// significant.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>

#include "sort/agreement.hpp"
#include "sort/items.hpp"

namespace tidesort {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;
using KeyWords = std::array<Word, TIDESORT_MAX_KEY_COLUMNS>;

template <class T>
T load(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// The least and the greatest of some words.
struct Extent {
  Word low = ~Word{0};
  Word high = 0;

  void add(Word word) {
    low = std::min(low, word);
    high = std::max(high, word);
  }
  [[nodiscard]] int bits() const { return static_cast<int>(std::bit_width(high - low)); }
};

// A number of up to 8 bytes in an item, which gives one word of a key.
struct Column {
  std::uint32_t offset;
  std::uint8_t bytes;
  std::uint8_t type;  // TIDESORT_UNSIGNED, _SIGNED, _FLOAT or _TIME.
  bool big_endian;
  bool descending;

  // Whether its word is its bytes as they lie, with the bits of `flipped_bits` inverted.
  [[nodiscard]] bool is_integer() const { return !big_endian && type <= TIDESORT_SIGNED; }
  [[nodiscard]] Word flipped_bits() const;
};

inline std::size_t bytes_of(const tidesort_field& field) {
  return field.bytes > 0 ? field.bytes : sizeof(Word);
}

// Describes the caller's fields to `agreement` and visits their columns, the most significant
// first, until a field is refused. A column's offset counts from the start of its field.
void each_column(const tidesort_field* fields, std::size_t count, Agreement& agreement,
                 const std::function<void(const tidesort_field&, Column)>& visit);

class Key {
 public:
  using Extract = decltype(tidesort_key::extract);

  // The fields lie in an item, or in what `extract` writes. Nothing may be read before `check`.
  Key(const tidesort_field* fields, std::size_t count, Extract extract, void* arg);
  // The same key as its fields. A null `key` is the default one.
  explicit Key(const tidesort_key* key);
  // One column that needs no check.
  explicit Key(Column column) : words_(1), columns_{column} {}

  // Refuses a key that is invalid, or does not fit items of this size, and otherwise describes it.
  void check(std::size_t item_bytes, Agreement& agreement) const;
  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] const Column& column(std::size_t index) const { return columns_[index]; }
  [[nodiscard]] const Column& top() const { return columns_[words_ - 1]; }
  // Whether an item is one little-endian integer of 1, 2, 4 or 8 bytes, and nothing else.
  [[nodiscard]] bool is_bare(std::size_t item_bytes) const {
    return extract_ == nullptr && words_ == 1 && top().is_integer() && top().bytes == item_bytes &&
           std::has_single_bit(item_bytes);
  }
  // Whether the top word is four or eight bytes of the item, with `flipped_bits` inverted.
  [[nodiscard]] bool is_plain() const {
    return extract_ == nullptr && top().is_integer() && (top().bytes == 4 || top().bytes == 8);
  }
  [[nodiscard]] Word flipped_bits() const { return top().flipped_bits(); }
  // A callback may not be thread-safe.
  [[nodiscard]] bool thread_safe() const { return extract_ == nullptr; }

  [[nodiscard]] Word word(const std::byte* item, std::size_t index) const;
  void all_words(const std::byte* item, Word* out) const;
  // Writes word `index` of each item's key to `out`.
  Extent read(Items items, std::size_t index, Word* out) const;
  // The same for the items whose positions are the bits of `mask` in `entries`.
  Extent read(Items items, std::span<const Word> entries, Word mask, std::size_t index,
              Word* out) const;
  // As the first `read`, but with no extent, which lets bare keys be read as vectors.
  void stream(Items items, std::size_t index, Word* out) const;
  [[nodiscard]] bool in_order(Items items) const;

  struct Difference {
    std::size_t words;  // The words up to the most significant one that differs; 0 if none does.
    Word word;          // The item's value of that word.
  };
  [[nodiscard]] Difference difference(const std::byte* item, const Word* other) const;

  // Negative, zero or positive, as for memcmp.
  [[nodiscard]] int compare(const std::byte* item, const Word* other) const;
  [[nodiscard]] int compare(const std::byte* item, const std::byte* other) const;

 private:
  void set_fields(const tidesort_field* fields, std::size_t count);
  template <class Body>
  auto with_word(std::size_t index, Body body) const;
  const std::byte* locate(const std::byte* item, KeyWords& buffer) const;
  [[nodiscard]] Word decode(const std::byte* key, std::size_t index) const;

  Extract extract_ = nullptr;
  void* arg_ = nullptr;
  std::size_t begin_ = 0, end_ = 0;  // The bytes in which its fields lie.
  bool adjacent_ = false;            // Whether the fields fill those bytes.
  bool whole_words_ = false;  // Little-endian 64-bit integers, all alike, which hot loops inline.
  std::size_t words_ = 0;
  std::array<Column, TIDESORT_MAX_KEY_COLUMNS> columns_{};
  Agreement checked_;
};

}  // namespace tidesort
