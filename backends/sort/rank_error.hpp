// An error of one rank, in a form that a reduction can bring to all.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <new>

#include "sort/context.hpp"

namespace tidesort {

// No array is larger, and sizes computed from it cannot overflow.
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 48;

using Text = std::array<char, TIDESORT_MESSAGE_BYTES>;

// Unlike a std::string, this cannot fail on a rank that has run out of memory.
template <class... Values>
Text text_of(const char* format, Values... values) {
  Text text{};
  if (std::snprintf(text.data(), text.size(), format, values...) < 0) text = {};
  return text;
}

struct RankError {
  tidesort_status status;
  Text text;

  static RankError first(const RankError& lower, const RankError& higher) {
    return lower.status != TIDESORT_OK ? lower : higher;
  }
  [[nodiscard]] SortResult result() const {
    try {
      return {status, text.data()};
    } catch (const std::bad_alloc&) {
      return {status, {}};
    }
  }
};

}  // namespace tidesort
