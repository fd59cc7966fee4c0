#include "probes/probes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "probes/context.hpp"

// To add a probe, define `void FUNCTION(ProbeContext&)` in a new file in this folder, and give it a
// row here. The folder's files are compiled together, so their helpers need distinct names.
//
// ROW(its name in a point, FUNCTION, the unit of its values, the size of its window)
// clang-format off
#define TIDESORT_PROBE_TABLE(ROW)                                  \
  ROW("latency",    latency,    "us",           WindowSize::fixed) \
  ROW("bandwidth",  bandwidth,  "MB/s",         WindowSize::fixed) \
  ROW("atomics",    atomics,    "us",           WindowSize::fixed) \
  ROW("strided",    strided,    "MB/s",         WindowSize::fixed) \
  ROW("accumulate", accumulate, "us",           WindowSize::fixed) \
  ROW("shift",      shift,      "us",           WindowSize::fixed) \
  ROW("rate",       rate,       "M messages/s", WindowSize::fixed) \
  ROW("overlap",    overlap,    "%",            WindowSize::fixed) \
  ROW("links",      links,      "MB/s",         WindowSize::none)  \
  ROW("alltoall",   alltoall,   "us",           WindowSize::per_rank)
// clang-format on

namespace tidesort::probes {

#define TIDESORT_DECLARE(name, function, ...) void function(ProbeContext&);
TIDESORT_PROBE_TABLE(TIDESORT_DECLARE)
#undef TIDESORT_DECLARE

namespace {

// How much memory each rank exposes to one-sided operations.
enum class WindowSize : std::uint8_t {
  none,
  fixed,     // 8 MiB.
  per_rank,  // 1 MiB per rank, from 8 to 256 MiB. The probe skips message sizes that do not fit.
};

struct Probe {
  std::string_view name;
  void (*run)(ProbeContext&);
  const char* unit;
  WindowSize window;
};

#define TIDESORT_PROBE(...) Probe{__VA_ARGS__},
constexpr std::array kProbes{TIDESORT_PROBE_TABLE(TIDESORT_PROBE)};
#undef TIDESORT_PROBE

const Probe& probe_named(const std::string& name) {
  std::string names;
  for (const Probe& probe : kProbes) {
    if (probe.name == name) return probe;
    names.append(" ").append(probe.name);
  }
  throw std::invalid_argument("probe is '" + name + "'; choose from:" + names);
}

std::size_t window_bytes(const Probe& probe, int ranks) {
  if (probe.window == WindowSize::none) return 0;
  const std::size_t mebibytes =
      probe.window == WindowSize::per_rank ? std::clamp(ranks, 8, 256) : 8;
  return mebibytes << 20;
}

std::string note_of(const ProbeContext& context) {
  std::string names;
  for (const std::string& name : context.left_out) names += (names.empty() ? "" : " and ") + name;
  return names.empty() ? "" : "left out " + names + ", since " + context.network->window_fault();
}

}  // namespace

void check_probe(const std::string& name, int ranks) {
  probe_named(name);
  if (ranks < 2) throw std::invalid_argument("a probe needs at least 2 ranks");
}

Result run_probe(World& world, const std::string& name, const Settings& settings) {
  const Probe& probe = probe_named(name);
  // Freeing the window is collective, so a failure leaves only once that is done.
  std::optional<Failure> failure;
  ProbeContext context(world, settings, window_bytes(probe, world.size()));
  try {
    probe.run(context);
  } catch (const Failure& thrown) {
    failure = thrown;
  }
  const std::string note = note_of(context);
  context.network.reset();
  if (failure) throw Failure{*failure};
  if (context.samples.empty()) throw Failure{"skipped", note};
  return {probe.unit, std::move(context.samples), note, std::move(context.links)};
}

}  // namespace tidesort::probes
