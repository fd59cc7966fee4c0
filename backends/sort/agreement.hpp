// How all ranks learn whether any has a wrong argument or no memory, and whether they all make the
// same call. Nothing here fails on a rank that has run out of memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <new>
#include <span>
#include <string>

#include "transport/transport.hpp"

namespace tidesort {

struct SortResult {
  tidesort_status status = TIDESORT_OK;
  std::string message;

  [[nodiscard]] bool failed() const { return status != TIDESORT_OK; }
};

class Agreement {
 public:
  // Describes more of what must be the same on every rank.
  template <class... Values>
  void expect(const char* format, Values... values) {
    if (!refused()) append(text_of(format, values...));
  }

  // Reports an error. The first one counts.
  template <class... Values>
  void fail(tidesort_status status, const char* format, Values... values) {
    if (refused()) return;
    status_ = status;
    text_ = text_of(format, values...);
  }
  template <class... Values>
  void refuse(const char* format, Values... values) {
    fail(TIDESORT_BAD_ARGUMENT, format, values...);
  }
  [[nodiscard]] bool refused() const { return status_ != TIDESORT_OK; }

  // Takes over what was checked apart, such as a key.
  void include(const Agreement& part);
  // Refuses an array that cannot exist.
  void check_array(const char* name, const void* data, std::size_t count, std::size_t item_bytes);

  // Collective.
  [[nodiscard]] SortResult settle(Transport& transport) const;

  // The parts of `settle`, for a caller that has a reduction of its own.
  [[nodiscard]] Agreement of_rank(int rank) const;
  [[nodiscard]] static Agreement join(Agreement lower, const Agreement& higher);
  [[nodiscard]] SortResult result() const;

 private:
  using Text = std::array<char, TIDESORT_MESSAGE_BYTES>;

  template <class... Values>
  static Text text_of(const char* format, Values... values) {
    Text text{};
    if (std::snprintf(text.data(), text.size(), format, values...) < 0) text = {};
    return text;
  }
  void append(const Text& more);

  int rank_ = 0;
  tidesort_status status_ = TIDESORT_OK;
  Text text_{};             // The description of the call, or the cause of its error.
  std::uint64_t hash_ = 0;  // Of the whole description, which may be longer.
};

// A caller's struct is longer than ours if its header is newer. That is fine while the fields that
// we lack have their default.
template <class Struct>
bool has_known_size(const Struct& given) {
  constexpr std::size_t kLongestStruct = 4096;
  if (given.size < sizeof given || given.size > kLongestStruct) return false;
  const std::span bytes(reinterpret_cast<const char*>(&given), given.size);
  return std::ranges::all_of(bytes.subspan(sizeof given), [](char byte) { return byte == 0; });
}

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
