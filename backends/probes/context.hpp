// What every probe works with: pairs of ranks, a stopwatch, and data that can be checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "probes/probes.hpp"
#include "world/network.hpp"

namespace tidesort::probes {

using Bytes = std::vector<std::byte>;

// Ranks that talk in pairs. The others stand by.
struct Pairing {
  std::string where;  // "inside a node" or "across nodes".
  int pairs;
  int partner;  // Of this rank, or -1.
  bool starts;  // Whether this rank begins each transfer.

  [[nodiscard]] bool active() const { return partner >= 0; }
};

// Every rank runs a probe alike, and all calls here but `fill` and `expect` are collective.
class ProbeContext {
 public:
  ProbeContext(World& world, const Settings& settings, std::size_t window_bytes);

  [[nodiscard]] int rank() const { return world.rank(); }
  [[nodiscard]] int ranks() const { return world.size(); }
  // Where the two ranks are, in the words of Pairing.
  [[nodiscard]] std::string where(int rank, int other) const;
  // Neighbours, and ranks half the world apart: one pair of each, then all such pairs at once.
  [[nodiscard]] std::vector<Pairing> pairings() const;

  // The seconds that one call of `step` takes on the slowest rank: the median over the batches.
  double time(int calls, const std::function<void()>& step);
  // The same for one batch.
  double time_once(int calls, const std::function<void()>& step);
  // Enough calls to outlast the clock's grain, and few enough for long messages.
  [[nodiscard]] static int calls_for(std::size_t bytes);

  // Starts a measurement: clears the window's first `bytes`, and changes the data's pattern.
  void prepare(std::size_t bytes);
  // The data of `owner`, from its byte `first` on.
  void fill(std::span<std::byte> data, int owner, std::size_t first = 0) const;
  void expect(std::span<std::byte> data, int owner, std::size_t first = 0);
  void expect_equal(std::uint64_t got, std::uint64_t right);
  // Ends a measurement. Throws Failure if any rank met other data than it expected.
  void report(Sample sample);

  World& world;
  std::unique_ptr<Network> network;
  std::vector<Sample> samples;

 private:
  int batches_;
  bool corrupt_;
  std::uint64_t pattern_ = 0;
  bool wrong_ = false;
};

// 8 bytes, or `least`, and each fourth multiple up to `most`.
std::vector<std::size_t> sizes_up_to(std::size_t most, std::size_t least = 8);

}  // namespace tidesort::probes
