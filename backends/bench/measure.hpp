// Runs one point: makes the input, times each sort, and verifies each output.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/point.hpp"
#include "bench/world.hpp"

namespace tidesort::bench {

struct Timing {
  double total;
  std::array<std::optional<double>, 5> phases;  // Empty for a phase that the backend lacks.
};

struct Histogram {
  std::uint64_t bin_width;
  std::vector<std::uint64_t> bins;
};

// One value of a probe.
struct Sample {
  std::string operation;
  std::string where;
  int senders;         // The ranks that start transfers at the same time.
  std::string buffer;  // "first" or "reused".
  std::size_t bytes;
  double value;
};

// Thrown on every rank at once, to end a point with this status.
struct Failure {
  const char* status;
  std::string reason;
};

struct Measurement {
  std::string status = "verified";
  std::string reason;
  std::vector<Timing> timings;
  tidesort_stats counts{};  // Each is the most on any rank.
  std::optional<Histogram> message_sizes;
  std::uint64_t bytes_between_groups = 0;  // On all links, as a simulated network counts them.
  std::string unit;
  std::vector<Sample> samples;
};

// Collective. The result is the same on every rank.
Measurement measure(World& world, const Point& point);

}  // namespace tidesort::bench
