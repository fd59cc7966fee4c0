// Every kind of key, seen as unsigned 64-bit words with the same order. The last word is the most
// significant.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "tidesort_types.h"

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

class Key {
 public:
  // A null `key` is the default one.
  explicit Key(const tidesort_key* key);

  // Says why this key is invalid for items of this size. The text is empty if the key is valid.
  [[nodiscard]] std::string argument_error(std::size_t item_bytes) const;
  [[nodiscard]] const tidesort_key& spec() const { return spec_; }
  [[nodiscard]] std::size_t bytes() const { return spec_.columns * spec_.column_bytes; }
  [[nodiscard]] std::size_t words() const { return words_; }
  // Whether an item is a bare key: one number of 1, 2, 4 or 8 bytes, and nothing else.
  [[nodiscard]] bool is_bare(std::size_t item_bytes) const;
  // A callback may not be thread-safe.
  [[nodiscard]] bool thread_safe() const { return spec_.extract == nullptr; }

  [[nodiscard]] Word word(const std::byte* item, std::size_t index) const;
  void all_words(const std::byte* item, Word* out) const;
  // The inverse of word() for a bare key. It loses the sign of a zero and the payload of a NaN.
  [[nodiscard]] Word bits_of(Word word) const;

  // Calls `body` with the fastest available function that maps an item to word `index` of its key.
  template <class Body>
  void with_word(std::size_t index, Body body) const {
    const Word flip = spec_.type == TIDESORT_SIGNED ? Word{1} << 63 : 0;
    if (whole_words_ && spec_.extract == nullptr) {
      body([offset = spec_.offset + index * sizeof(Word), flip](const std::byte* item) {
        return load<Word>(item + offset) ^ flip;
      });
    } else if (whole_words_) {
      body([extract = spec_.extract, arg = spec_.arg, index, flip](const std::byte* item) {
        KeyWords buffer;
        extract(item, buffer.data(), arg);
        return buffer[index] ^ flip;
      });
    } else {
      body([this, index](const std::byte* item) { return word(item, index); });
    }
  }

  // Negative, zero or positive, as for memcmp.
  [[nodiscard]] int compare(const std::byte* item, const Word* other) const;
  [[nodiscard]] int compare(const std::byte* item, const std::byte* other) const;

 private:
  const std::byte* locate(const std::byte* item, KeyWords& buffer) const;
  [[nodiscard]] Word decode(const std::byte* key, std::size_t index) const;

  tidesort_key spec_{};
  bool packed_;       // Unsigned little-endian columns are one long number, eight bytes to a word.
  bool whole_words_;  // Little-endian 64-bit integers: the common key, which hot loops inline.
  std::size_t words_;
};

}  // namespace tidesort
