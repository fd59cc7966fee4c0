// Where data changed: the places that single ranks found, brought to all ranks with their hosts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace tidesort {

// The name by which staff know this rank's node.
std::string node_name(const World& world);

// Collective. Throws the Failure of a wrong point, with an event for each place that any rank
// gives. Of very many places it takes a sample that `seed` draws, so that a bad node shows with
// several partners. The events follow `reason`, which may be empty.
[[noreturn]] void fail_at(const World& world, const std::vector<Place>& places, std::uint64_t seed,
                          std::string reason);

}  // namespace tidesort
