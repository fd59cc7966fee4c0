// What every probe works with: pairs of ranks, timers, and data that can be checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "probes/probes.hpp"
#include "world/network.hpp"

namespace tidesort::probes {

using Bytes = std::vector<std::byte>;

// One way to pair up ranks. Ranks without a partner stay idle.
struct Pairing {
  std::string where;  // "inside a node" or "across nodes".
  int pairs;
  int partner;  // This rank's partner, or -1.
  bool starts;  // Whether this rank begins each transfer.

  [[nodiscard]] bool active() const { return partner >= 0; }
};

// Every rank runs the same probe code. Each measurement calls `prepare`, `fill`, `time`, `expect`
// and `report`, in that order. `where`, `pairings`, `prepare`, `time`, `time_once` and `report` are
// collective.
class ProbeContext {
 public:
  ProbeContext(World& world, const Settings& settings, std::size_t window_bytes);

  [[nodiscard]] int rank() const { return world.rank(); }
  [[nodiscard]] int ranks() const { return world.size(); }
  // Returns "inside a node" if the two ranks share a host, and otherwise "across nodes".
  [[nodiscard]] std::string where(int rank, int other) const;
  // Pairs neighbouring ranks and, if that gives another `where`, ranks half the world apart. For
  // each distance there is a single pair and then, from four ranks on, all such pairs at once.
  [[nodiscard]] std::vector<Pairing> pairings() const;

  // Those of the operations that can be measured here. A "send" needs messages, a "collective"
  // nothing, and any other a window. Those that lack only the window are added to `left_out`.
  std::vector<std::string> measurable(std::vector<std::string> operations);

  // The seconds that one call of `operation` takes on the slowest rank: the median over the
  // batches.
  double time(int calls, const std::function<void()>& operation);
  // The same for one batch.
  double time_once(int calls, const std::function<void()>& operation);
  // How many calls to time: enough for the clock's resolution, but fewer for long messages.
  [[nodiscard]] static int calls_for(std::size_t bytes);

  // Starts a measurement: clears the window's first `bytes`, and changes the data's pattern.
  void prepare(std::size_t bytes);
  // Writes the test data of rank `owner`, from its byte `first` on. `expect` checks for that data.
  void fill(std::span<std::byte> data, int owner, std::size_t first = 0) const;
  void expect(std::span<std::byte> data, int owner, std::size_t first = 0);
  // `sender` is the rank that `got` came from, if it was only one.
  void expect_equal(std::uint64_t got, std::uint64_t right, std::optional<int> sender = {});
  // Ends a measurement and keeps its sample. Throws Failure if an `expect` failed on any rank.
  void report(Sample sample);

  World& world;
  const Settings settings;
  std::unique_ptr<Network> network;
  std::vector<Sample> samples;
  std::set<std::string> left_out;
  std::optional<Links> links;

 private:
  std::uint64_t pattern_ = 0;
  bool wrong_ = false;
  std::set<Place> places_;
};

// Message sizes from `least` up to `most`, each four times the one before.
std::vector<std::size_t> sizes_up_to(std::size_t most, std::size_t least = 8);

}  // namespace tidesort::probes
