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

struct Route {
  struct Hop {                        // What one level did.
    std::unique_ptr<Index[]> places;  // Where each item that the rank holds lies as it leaves.
    std::vector<Cut> cuts;
  };

  std::size_t count = 0;         // The keys that this rank brought.
  std::size_t sorted_count = 0;  // The items that it holds after each level.
  int levels = 0;
  std::array<Hop, TIDESORT_MAX_LEVELS> hops;
  std::unique_ptr<Index[]> sources;  // Where each sorted item lies after the last exchange.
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

// Collective. `route` is null on a rank that had no memory for it. `agreement` has what the caller
// has checked.
SortResult make_order(Context& context, const OrderArgs& args, Agreement agreement, Route* route);

}  // namespace tidesort
