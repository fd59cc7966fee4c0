// The fault `flip`: one bit of one item changes, in a rank's memory or on its way out or in.
#pragma once

#include <cstdint>

#include "bench/faults.hpp"
#include "bench/wrapper.hpp"

namespace tidesort::bench {

// It serves one sort. All ranks make one, with the same `draw`, and only the fault's rank flips.
class FlippingTransport final : public TransportWrapper {
 public:
  // Whether the sort with this `draw` is to have a flip.
  static bool is_due(const Fault& fault, std::uint64_t draw);

  FlippingTransport(Transport& inner, const Point& point, const Fault& fault, std::uint64_t draw);

  void before_sort(const SortArgs& args);
  void exchange(const Exchange& exchange) override;
  // Collective. Returns null, or the reason why the fault could not change this sort.
  const char* after_sort(const World& world, const SortArgs& args);

 private:
  std::uint64_t below(std::uint64_t bound);
  // Flips a bit of one of the items, and returns its byte.
  std::byte& flip(const std::byte* items, std::size_t bytes);

  const Point& point_;
  Fault::Where where_;
  std::uint64_t draw_;
  bool pending_;
};

}  // namespace tidesort::bench
