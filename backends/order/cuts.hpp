// Cuts that depend on the sorted items: equal weights, and equal keys together.
//
// Cut j lies between the items of ranks j - 1 and j. The rank whose sorted items it falls among
// finds it, and tells those two. So no rank holds a table of all cuts.
#pragma once

#include <cstddef>

#include "order/order.hpp"

namespace tidesort {

// The caller's choice of cuts.
class CutRule {
 public:
  // Checks `cuts`, which may be null, and describes them to `agreement`.
  CutRule(const tidesort_cuts* cuts, std::size_t count, Agreement& agreement);

  // The items that the sort is to leave on this rank.
  [[nodiscard]] std::size_t sorted_count() const { return cuts_.out_count; }
  [[nodiscard]] bool together() const { return cuts_.together != 0; }
  [[nodiscard]] bool weighted() const { return cuts_.rule == TIDESORT_EQUAL_WEIGHTS; }
  [[nodiscard]] const double* weights() const { return cuts_.weights; }
  [[nodiscard]] double heaviest() const { return heaviest_; }  // On this rank.

 private:
  void check_weights(std::size_t count, Agreement& agreement);

  tidesort_cuts cuts_{};
  double heaviest_ = 0;
};

// What the sort left on this rank.
struct Sorted {
  Items records;
  const Key& key;
  const double* weights;  // If the rule is weighted, that of record i is weights[sources[i]].
  const Index* sources;
};

// Collective.
SortResult find_shift(Context& context, const CutRule& rule, const Sorted& sorted, Shift& shift);

}  // namespace tidesort
