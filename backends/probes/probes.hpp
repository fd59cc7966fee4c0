// Network microbenchmarks, which the driver runs in place of a sort.
#pragma once

#include <cstddef>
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
  std::size_t bytes;
  double value;
};

struct Result {
  std::string unit;  // Of the samples' values.
  std::vector<Sample> samples;
  std::string note;  // What could not be measured, and the fix.
};

struct Settings {
  int batches;   // Each timing is the median of this many batches of calls.
  bool corrupt;  // Changes the data that arrived before it is checked, to prove the check can fail.
};

// Throws std::invalid_argument if there is no such probe, or it cannot run on so few ranks.
void check_probe(const std::string& name, int ranks);

// Collective. Throws Failure if the probe cannot run in this world, or if wrong data arrived.
Result run_probe(World& world, const std::string& name, const Settings& settings);

}  // namespace tidesort::probes
