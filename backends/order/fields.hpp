// A key of several fields, seen as columns of up to 8 bytes.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "order/agreement.hpp"
#include "sort/key.hpp"

namespace tidesort {

class Fields {
 public:
  // Checks the caller's fields, and describes them to `agreement`. Only the other checks may
  // follow if that has refused them.
  Fields(const tidesort_field* fields, std::size_t count, Agreement& agreement);

  // Checks that the fields lie within `bytes` bytes, and returns the key that reads them there.
  Key key_in(std::size_t bytes, decltype(tidesort_key::extract) extract, void* arg,
             Agreement& agreement) const;

  // Checks that the fields have `count` values each.
  void check_values(std::size_t count, Agreement& agreement) const;
  // The words that `pack` writes for a key. Narrow columns share a word.
  [[nodiscard]] std::size_t words() const { return slots_[count_ - 1].word + 1; }
  // Writes the keys from `begin` to `end`, at most kPackItems, as unsigned numbers with the same
  // order, to the starts of the same items of `records`.
  void pack(std::size_t begin, std::size_t end, std::byte* records, std::size_t record_bytes) const;

 private:
  struct Slot {
    const tidesort_field* field;
    Column column;     // Its offset counts from the start of the field.
    std::size_t word;  // Counts from the most significant.
  };

  void add(const tidesort_field& field);
  [[nodiscard]] std::span<const Slot> slots() const { return {slots_.data(), count_}; }

  std::array<Slot, TIDESORT_MAX_KEY_COLUMNS> slots_{};  // The most significant comes first.
  std::size_t count_ = 0;
  std::size_t word_bytes_ = 0;  // How full the last word is.
};

}  // namespace tidesort
