// The key of an order: an array for each field, which is packed into records for the sort.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sort/key.hpp"

namespace tidesort {

inline std::ptrdiff_t stride_of(const tidesort_field& field) {
  return field.stride != 0 ? field.stride : static_cast<std::ptrdiff_t>(bytes_of(field));
}

class Fields {
 public:
  // Checks the caller's fields, of `count` values each, and describes them to `agreement`.
  Fields(const tidesort_field* fields, std::size_t field_count, std::size_t count,
         Agreement& agreement);

  // The words that `pack` writes for a key. Narrow columns share a word.
  [[nodiscard]] std::size_t words() const { return words_; }
  // Writes one word of the keys from `begin` on, at most kPackItems. Word 0 is the least
  // significant.
  void read(std::size_t begin, std::size_t word, std::span<Word> out) const;
  // Writes the keys from `begin` to `end`, at most kPackItems, as unsigned numbers with the same
  // order, to the starts of the same items of `records`.
  void pack(std::size_t begin, std::size_t end, std::byte* records, std::size_t record_bytes) const;

 private:
  struct Slot {
    const tidesort_field* field;
    Column column;     // Its offset counts from the start of the field.
    std::size_t word;  // Counts from the most significant.
  };

  std::array<Slot, TIDESORT_MAX_KEY_COLUMNS> slots_{};  // The most significant comes first.
  std::size_t count_ = 0;
  std::size_t words_ = 1;
  std::size_t word_bytes_ = 0;  // How full the last word is.
};

}  // namespace tidesort
