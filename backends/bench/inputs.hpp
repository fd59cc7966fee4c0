// The inputs. Each depends on the point and the rank alone, so every backend gets the same.
//
// An item starts with its key. Up to eight bytes of origin follow: a number that rises by rank and
// position, with which the verifier checks stability. The remaining bytes are random.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/point.hpp"

namespace tidesort::bench {

struct RankCounts {
  std::uint64_t in_count;
  std::uint64_t out_count;
  std::uint64_t first = 0;  // The origin of its first item.
};

std::vector<std::string> input_names();

// Throws std::invalid_argument, listing the inputs.
void check_input_name(const std::string& name);

// Whether a rank's output count may differ from its input count.
bool redistributes(const Point& point);
RankCounts counts_of(const Point& point, int rank);
void make_input(const Point& point, int rank, const RankCounts& counts, std::byte* items);

// The width of the origin, or 0 where it is too narrow to tell all items apart.
std::size_t origin_bytes(const Point& point);

}  // namespace tidesort::bench
