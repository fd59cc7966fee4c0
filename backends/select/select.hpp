// Selection: the items at given places of the stable sorted order, with no exchange.
//
// Brackets leave each rank with the few of its items that lie near the places. It sorts their
// records, and the splitter search finds the cuts on both sides of each place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "select/records.hpp"
#include "sort/context.hpp"

namespace tidesort {

struct SelectArgs {
  Source source;
  const std::uint64_t* places;
  std::size_t place_count;
  // `out` gets the item at each place. If the items have a size of 0, it gets their global indices.
  Items items;
  std::byte* out;
};

// Collective. `agreement` has what the caller has checked, which includes the keys.
SortResult select(Context& context, SelectArgs args, Agreement agreement);

}  // namespace tidesort
