// Network microbenchmarks, which the driver runs in place of a sort.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace tidesort::probes {

// One value of a probe.
struct Sample {
  std::string operation;
  std::string where;
  int senders;         // The ranks that start transfers at the same time.
  std::string buffer;  // "first" or "reused".
  std::size_t bytes;   // At least 1, since figures draw it on a logarithmic axis.
  double value;
};

constexpr int kMostLinkRanks = 16;

// What the links probe found. Rates are in MB/s, and docs/records.md describes the fields.
struct Links {
  using Matrix = std::vector<std::vector<double>>;
  struct Alone {
    int from, to;
    double rate;
  };

  std::string hosts;
  int ranks_per_node = 1;
  int rounds = 0;
  double usual = 0;
  std::vector<int> send_percent, receive_percent, groups;
  int band = 1;
  Matrix bandwidth, latency_us;
  std::vector<Alone> alone;
  int not_repeated = 0;
};

struct Result {
  std::string unit;  // Of the samples' values.
  std::vector<Sample> samples;
  std::string note;            // What could not be measured, and the fix.
  std::optional<Links> links;  // Only on rank 0.
};

struct Settings {
  int batches;   // Each timing is the median of this many batches of calls.
  bool corrupt;  // Changes the data that arrived before it is checked, to prove the check can fail.
  std::uint64_t seed;  // Of pairings that are drawn at random.
  int nodes;
  int link_ranks;  // The ranks on each node, for the links probe.
};

// Throws std::invalid_argument if there is no such probe, or it cannot run on so few ranks.
void check_probe(const std::string& name, int ranks);

// Collective. Throws Failure if the probe cannot run in this world, or if wrong data arrived.
Result run_probe(World& world, const std::string& name, const Settings& settings);

}  // namespace tidesort::probes
