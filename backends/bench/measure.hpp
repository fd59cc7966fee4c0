// Runs one point. For a sort, it makes the input, times each repeat and verifies each output. For a
// probe, it collects the samples.
#pragma once

#include <array>
#include <cstdint>
#include <map>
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

// Of a soak.
struct Interval {
  std::string hosts;
  double seconds = 0;
  std::uint64_t sorts = 0;
  std::vector<double> sort_seconds{};  // Of the right sorts.

  [[nodiscard]] std::uint64_t wrong_sorts() const { return sorts - sort_seconds.size(); }
};

struct Measurement {
  static constexpr std::size_t kEventsInFull = 4;

  // The first wrong result gives the reason, and nothing that follows it changes the status.
  void add(const Failure& failure);

  std::string status = "verified";
  std::string reason;
  std::vector<Timing> timings;
  tidesort_stats counts{};  // Each count is the maximum over the ranks.
  std::uint64_t combined_levels = 0;
  std::optional<Histogram> message_sizes;
  // On all links, as a simulated network counts them.
  std::uint64_t bytes_between_nodes = 0;
  std::uint64_t bytes_between_groups = 0;
  probes::Result probed;
  std::optional<Interval> soaked;
  std::vector<Event> events;  // The first few.
  // Of all the events, by `host` and `to_host`. The second is empty for a rank's memory.
  std::map<std::pair<std::string, std::string>, std::uint64_t> event_counts;
};

class Soaker;

// Collective. The status is the same on every rank, and rank 0 has the whole result.
Measurement measure(World& world, const Point& point, Soaker& soaker);

}  // namespace tidesort::bench
