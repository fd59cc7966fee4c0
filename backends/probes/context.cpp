#include "probes/context.hpp"

#include <algorithm>

#include "sort/scramble.hpp"
#include "world/events.hpp"
#include "world/machine.hpp"

namespace tidesort::probes {

ProbeContext::ProbeContext(World& world, const Settings& settings, std::size_t window_bytes)
    : world(world), settings(settings), network(world.network(window_bytes)) {}

std::string ProbeContext::where(int rank, int other) const {
  const auto host_of = [&](int whose) {
    return first_text(world, whose == world.rank() ? "on " + world.host : "");
  };
  const std::string host = host_of(rank);
  return host == host_of(other) ? "inside a node" : "across nodes";
}

std::vector<Pairing> ProbeContext::pairings() const {
  std::vector<Pairing> found;
  for (const int distance : {1, ranks() / 2}) {
    const std::string place = where(0, distance);
    if (!found.empty() && found[0].where == place) break;
    const bool starts = rank() / distance % 2 == 0;
    const int partner = starts ? rank() + distance : rank() - distance;
    const int lower = std::min(rank(), partner);
    found.push_back({place, 1, lower == 0 ? partner : -1, starts});
    // With an odd number of ranks, the last has no partner.
    if (ranks() >= 4) {
      const bool paired = lower + distance < ranks() / 2 * 2;
      found.push_back({place, ranks() / 2, paired ? partner : -1, starts});
    }
  }
  return found;
}

std::vector<std::string> ProbeContext::measurable(std::vector<std::string> operations) {
  std::erase_if(operations, [&](const std::string& operation) {
    if (operation == "send") return !network->has_messages();
    if (operation == "collective" || network->window_fault().empty()) return false;
    left_out.insert(operation);
    return true;
  });
  return operations;
}

double ProbeContext::time_once(int calls, const std::function<void()>& operation) {
  network->synchronise();
  const double start = world.transport->now();
  for (int call = 0; call < calls; ++call) operation();
  double seconds = (world.transport->now() - start) / calls;
  network->synchronise();
  fold_value(world.fold, seconds, [](double& lower, double up) { lower = std::max(lower, up); });
  return seconds;
}

double ProbeContext::time(int calls, const std::function<void()>& operation) {
  std::vector<double> times(settings.batches);
  for (double& seconds : times) seconds = time_once(calls, operation);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int ProbeContext::calls_for(std::size_t bytes) {
  if (kSimulated) return 4;
  return static_cast<int>(std::clamp<std::size_t>((std::size_t{8} << 20) / bytes, 8, 200));
}

void ProbeContext::prepare(std::size_t bytes) {
  ++pattern_;
  std::fill_n(network->window().begin(), bytes, std::byte{0});
  network->synchronise();
}

void ProbeContext::fill(std::span<std::byte> data, int owner, std::size_t first) const {
  const std::uint64_t seed = scramble(scramble(pattern_) + owner) + first / 8;
  for (std::size_t at = 0; at < data.size(); at += 8) {
    const std::uint64_t word = scramble(seed + at / 8);
    std::memcpy(&data[at], &word, 8);
  }
}

void ProbeContext::expect(std::span<std::byte> data, int owner, std::size_t first) {
  if (settings.corrupt) data.back() ^= std::byte{1};
  Bytes right(data.size());
  fill(right, owner, first);
  if (std::equal(right.begin(), right.end(), data.begin())) return;
  wrong_ = true;
  places_.insert({owner, rank()});
}

void ProbeContext::expect_equal(std::uint64_t got, std::uint64_t right, std::optional<int> sender) {
  if (got + (settings.corrupt ? 1 : 0) == right) return;
  wrong_ = true;
  if (sender) places_.insert({*sender, rank()});
}

void ProbeContext::report(Sample sample) {
  const std::string fault = "rank " + std::to_string(rank()) + " got wrong data from " +
                            sample.operation + " of " + std::to_string(sample.bytes) + " bytes";
  const std::string first = first_text(world, wrong_ ? fault : "");
  if (!first.empty()) fail_at(world, {places_.begin(), places_.end()}, settings.seed, first);
  samples.push_back(std::move(sample));
}

std::vector<std::size_t> sizes_up_to(std::size_t most, std::size_t least) {
  std::vector<std::size_t> sizes;
  for (std::size_t size = least; size <= most; size *= 4) sizes.push_back(size);
  return sizes;
}

}  // namespace tidesort::probes
