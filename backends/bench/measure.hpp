// Runs one point. For a sort, it makes the input, times each repeat and verifies each output. For a
// probe, it collects the samples.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/point.hpp"
#include "probes/probes.hpp"
#include "world/world.hpp"

namespace tidesort::bench {

struct Timing {
  double total;
  std::array<std::optional<double>, 5> phases;  // Empty for a phase that the backend lacks.
};

struct Histogram {
  std::uint64_t bin_width;
  std::vector<std::uint64_t> bins;
};

struct Measurement {
  std::string status = "verified";
  std::string reason;
  std::vector<Timing> timings;
  tidesort_stats counts{};  // Each count is the maximum over the ranks.
  std::uint64_t combined_levels = 0;
  std::optional<Histogram> message_sizes;
  std::uint64_t bytes_between_groups = 0;  // On all links, as a simulated network counts them.
  probes::Result probed;
};

// Collective. The status is the same on every rank, and rank 0 has the whole result.
Measurement measure(World& world, const Point& point);

}  // namespace tidesort::bench
