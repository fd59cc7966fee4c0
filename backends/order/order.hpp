// An order keeps its route: the moves that sorted some keys. Any array can then repeat them, or
// make them backwards, with the levels, the waves and the combining of a sort.
//
//   for each level:   scatter, exchange
//   then:             gather into sorted order
//   if the cuts between ranks were chosen afterwards:   shift
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sort/agreement.hpp"
#include "sort/levels.hpp"
#include "sort/waves.hpp"

namespace tidesort {

using Index = std::uint32_t;  // Of an item on its rank.

// This rank's share of the sorted items, if it is not the one that the sort left there.
struct Shift {
  Stretch from, to;
  std::uint64_t total;
  std::uint64_t most;  // The most items that any rank has, before or after. 0 if no item shifts.
};

struct Indices {
  Index* data = nullptr;
  std::unique_ptr<Index[]> owned;  // Null if they lie in a sort's scratch.
};

struct Route {
  struct Hop {       // What one level did.
    Indices places;  // Where each item that the rank holds lies as it leaves.
    std::vector<Cut> cuts;
  };

  std::size_t count = 0;         // The keys that this rank brought.
  std::size_t sorted_count = 0;  // The items that it holds after each level.
  int levels = 0;
  std::array<Hop, TIDESORT_MAX_LEVELS> hops{};
  Indices sources{};  // Where each sorted item lies after the last exchange.
  Shift shift{};

  [[nodiscard]] bool shifts() const { return shift.most > 0; }
  [[nodiscard]] std::size_t out_count() const {
    return shifts() ? shift.to.length() : sorted_count;
  }
};

struct OrderArgs {
  const tidesort_field* fields;
  std::size_t field_count;
  std::size_t count;
  const tidesort_cuts* cuts;
};

// Refuses more items on a rank than an Index can count.
void check_order_count(std::size_t count, Agreement& agreement);

// Collective. `route` is null on a rank that had no memory for it. `agreement` has what the caller
// has checked.
SortResult make_order(Context& context, const OrderArgs& args, Agreement agreement, Route* route);

}  // namespace tidesort
