// The keys of an order, which every rank generates identically, and its one right result. The
// serial reference shares no code with the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "tests/problem.hpp"

namespace tidesort::test {

struct OrderProblem {
  std::vector<tidesort_field> fields;  // Their offsets count in a record.
  std::size_t record_bytes = 0;
  Bytes records;  // Of all ranks.
  Counts in_count;
  Counts given;                        // For TIDESORT_GIVEN_COUNTS.
  std::vector<std::uint64_t> weights;  // For TIDESORT_EQUAL_WEIGHTS, in units of `weight_unit`.
  double weight_unit = 1;
  int rule = TIDESORT_SAME_COUNTS;
  bool together = false;
  int levels = 0;

  // Up to `most` items per rank, with many ties, special values and empty ranks.
  static OrderProblem random(std::uint64_t seed, std::size_t most);

  // The global indices of the items that this rank brings, and of those that it is to get.
  [[nodiscard]] std::vector<std::size_t> my_input() const;
  [[nodiscard]] std::vector<std::size_t> my_output() const;
  [[nodiscard]] Bytes records_at(const std::vector<std::size_t>& indices) const;
};

// What one rank passes to make the order.
struct OrderCall {
  // With `backwards`, the keys lie in reverse and have a negative stride.
  OrderCall(const OrderProblem& problem, bool backwards);

  std::size_t count;
  Bytes records;
  std::vector<double> weights;
  std::vector<tidesort_field> fields;
  tidesort_cuts cuts;
};

// One rank's apply or undo, in any interface: (undo, in, count, out, out_count).
using Moving = std::function<void(bool, std::byte*, std::size_t, std::byte*, std::size_t)>;

// Collective. Moves items there and back, and compares the arrays and their guard zones.
void expect_moves(const OrderProblem& problem, std::size_t item_bytes, bool in_place,
                  const Moving& moving);

// Items that tell their global indices.
Bytes items_at(const std::vector<std::size_t>& indices, std::size_t item_bytes);

}  // namespace tidesort::test
