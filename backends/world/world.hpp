// A world is all that the driver, the probes and the tests need from MPI or OpenSHMEM. Each program
// links one implementation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sort/context.hpp"
#include "verify/fold.hpp"
#include "world/network.hpp"

namespace tidesort {

struct Call {
  Context& context;
  const SortArgs& args;
  std::byte* in;  // A writable pointer to the input, which a baseline may reorder.
  std::vector<std::uint64_t>* sent;  // If not null, gets the number of items sent to each rank.
};

using Backend = std::function<SortResult(const Call&)>;

struct World {
  std::unique_ptr<Transport> transport;
  std::map<std::string, Backend> backends;
  std::string library;
  std::string host;
  Fold fold;
  std::function<void()> barrier;
  std::function<std::unique_ptr<Network>(std::size_t window_bytes)> network;

  [[nodiscard]] int rank() const { return transport->rank(); }
  [[nodiscard]] int size() const { return transport->size(); }
};

// Where data changed: in the memory of `rank`, or in a transfer from it to `to_rank`.
struct Place {
  static constexpr int kMemory = -1;

  int rank;
  int to_rank = kMemory;

  [[nodiscard]] bool is_memory() const { return to_rank == kMemory; }
  auto operator<=>(const Place&) const = default;
};

struct Event {
  Place place;
  std::string host, to_host;
  std::time_t time;
  std::uint64_t seed;
};

// Thrown on every rank at once, to end a point with this status.
struct Failure {
  const char* status;
  std::string reason;
  std::vector<Event> events{};
};

// Starts the library, runs `body`, and returns its exit status. An exception aborts all ranks. A
// rank may start threads only if `threaded` is set, which makes Open MPI take locks in every call.
int with_world(bool threaded, const std::function<int(World&)>& body);

// Collective. Returns the text of the lowest rank whose text is not empty.
std::string first_text(const World& world, std::string text);

}  // namespace tidesort
