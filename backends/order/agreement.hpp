// What a collective call does first: all ranks learn whether any has a wrong argument, and
// whether they all make the same call. Nothing here allocates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>

#include "sort/rank_error.hpp"

namespace tidesort {

class Agreement {
 public:
  // Describes more of what must be the same on every rank.
  template <class... Values>
  void expect(const char* format, Values... values) {
    append(text_of(format, values...).data());
  }

  // Reports a wrong argument. The first one counts.
  template <class... Values>
  void refuse(const char* format, Values... values) {
    if (!refused()) error_ = {TIDESORT_BAD_ARGUMENT, text_of(format, values...)};
  }
  [[nodiscard]] bool refused() const { return error_.status != TIDESORT_OK; }

  // Refuses an array that cannot exist.
  void check_array(const char* name, const void* data, std::size_t count, std::size_t item_bytes);

  // Collective.
  [[nodiscard]] SortResult settle(Transport& transport) const;

 private:
  void append(std::string_view text);

  RankError error_{};
  std::array<char, 104> call_{};  // Two of these fit in a message.
  std::uint64_t hash_ = 0;        // Of the whole description, which may be longer.
};

// Makes some allocations, and returns whether they succeeded.
template <class Allocations>
bool reserved(Allocations allocations) {
  try {
    allocations();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace tidesort
