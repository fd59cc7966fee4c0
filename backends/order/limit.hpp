// `max_scratch`: whether a way of doing a call fits on every rank, and the error if none does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "sort/agreement.hpp"
#include "sort/context.hpp"

namespace tidesort {

// The bytes that a move takes on this rank, for slices of a given width.
struct SliceNeeds {
  std::function<std::size_t(std::size_t)> scratch;  // Below a whole item, it grows with the width.
  std::function<std::size_t(std::size_t)> tables;
};

// Needs never depend on the limits, so the least that an error names is enough for the same call.
class Limit {
 public:
  // The context's threads must have been started.
  explicit Limit(Context& context);

  // Collective. Whether every rank has room for one Scratch and its tables.
  bool allows(std::size_t scratch, std::size_t tables);

  // Collective. The width of the slices in which items of `item_bytes` move: whole items if they
  // fit, and 0 if nothing does. `most` is the most items on any rank.
  std::size_t widest_slice(std::size_t item_bytes, std::uint64_t most, const SliceNeeds& needs);

  // The error, on every rank, once `allows` has refused all ways. It names the least of them.
  [[nodiscard]] SortResult refusal() const;

 private:
  // One way, on some of the ranks that have a limit.
  struct Demand {
    std::uint64_t bytes;  // The most that any of them needs.
    int rank;             // The lowest that has too little, or -1.
    std::uint64_t limit;  // Its limit.
  };

  Context& context_;
  std::size_t limit_;
  std::size_t overhead_;  // What a call holds besides its scratch and its tables.
  Demand least_{UINT64_MAX, -1, 0};
};

}  // namespace tidesort
