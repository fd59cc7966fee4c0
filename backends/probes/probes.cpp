#include "probes/probes.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include "probes/lab.hpp"

namespace tidesort::probes {
namespace {

struct Probe {
  std::string_view name;
  const char* unit;
  void (*run)(Lab&);
};

constexpr std::array kProbes{
    Probe{"latency", "us", latency},       Probe{"bandwidth", "MB/s", bandwidth},
    Probe{"atomics", "us", atomics},       Probe{"strided", "MB/s", strided},
    Probe{"accumulate", "us", accumulate}, Probe{"shift", "us", shift},
    Probe{"rate", "M messages/s", rate},   Probe{"overlap", "%", overlap},
    Probe{"alltoall", "us", alltoall},
};

const Probe& probe_named(const std::string& name) {
  std::string names;
  for (const Probe& probe : kProbes) {
    if (probe.name == name) return probe;
    names.append(" ").append(probe.name);
  }
  throw std::invalid_argument("probe is '" + name + "'; choose from:" + names);
}

// An all-to-all has a block each way for every rank, and leaves out the sizes that would not fit.
std::size_t window_bytes(const Probe& probe, int ranks) {
  const std::size_t mebibytes = probe.name == "alltoall" ? std::clamp(ranks, 8, 256) : 8;
  return mebibytes << 20;
}

}  // namespace

void check_probe(const std::string& name, int ranks) {
  probe_named(name);
  if (ranks < 2) throw std::invalid_argument("a probe needs at least 2 ranks");
}

std::string unit_of(const std::string& name) { return probe_named(name).unit; }

std::vector<Sample> run_probe(World& world, const std::string& name, const Settings& settings) {
  const Probe& probe = probe_named(name);
  Lab lab(world, settings, window_bytes(probe, world.size()));
  probe.run(lab);
  return std::move(lab.samples);
}

}  // namespace tidesort::probes
