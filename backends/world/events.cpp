#include "world/events.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sort/scramble.hpp"
#include "world/machine.hpp"

namespace tidesort {
namespace {

constexpr std::size_t kMostEvents = 16;

// Collective. The same sample on every rank, in the order of the ranks.
std::vector<Place> sample_of(const World& world, std::vector<Place> places, std::uint64_t seed) {
  constexpr Place kNone{-1};
  using Sample = std::array<Place, kMostEvents>;
  const auto lot = [&](Place place) {
    return scramble(scramble(seed + place.rank) + place.to_rank);
  };
  const auto keep_some = [&](Sample& sample) {
    std::erase(places, kNone);
    std::ranges::sort(places, {}, lot);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    places.resize(kMostEvents, kNone);
    std::ranges::copy(places, sample.begin());
  };
  Sample all{};
  keep_some(all);
  fold_value(world.fold, all, [&](Sample& lower, const Sample& higher) {
    places.insert(places.end(), higher.begin(), higher.end());
    keep_some(lower);
  });
  places.assign(all.begin(), all.end());
  std::erase(places, kNone);
  std::ranges::sort(places);
  return places;
}

std::string in_words(const Event& event) {
  const auto name = [](int rank, const std::string& host) {
    return "rank " + std::to_string(rank) + " on " + host;
  };
  const std::string first = name(event.place.rank, event.host);
  if (event.place.is_memory()) return "the memory of " + first;
  return "a transfer from " + first + " to " + name(event.place.to_rank, event.to_host);
}

}  // namespace

std::string node_name(const World& world) {
  return scheduler_name(world.rank()).value_or(world.host);
}

void fail_at(const World& world, const std::vector<Place>& places, std::uint64_t seed,
             std::string reason) {
  std::map<int, std::string> hosts{{Place::kMemory, ""}};
  const auto host_of = [&](int rank) {
    if (!hosts.contains(rank))
      hosts[rank] = first_text(world, rank == world.rank() ? node_name(world) : "");
    return hosts[rank];
  };
  std::vector<Event> events;
  for (const Place place : sample_of(world, places, seed)) {
    events.push_back(
        {place, host_of(place.rank), host_of(place.to_rank), std::time(nullptr), seed});
  }
  if (!events.empty()) {
    reason += (reason.empty() ? "data changed in " : "; data changed in ") + in_words(events[0]);
  }
  if (events.size() > 1) reason += ", and elsewhere";
  throw Failure{"wrong", reason, events};
}

}  // namespace tidesort
