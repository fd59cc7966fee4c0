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
std::size_t window_bytes(const bench::Point& point) {
  const std::size_t mebibytes = point.probe == "alltoall" ? std::clamp(point.ranks, 8, 256) : 8;
  return mebibytes << 20;
}

}  // namespace

void check_probe(const bench::Point& point) {
  probe_named(point.probe);
  if (point.ranks < 2) throw std::invalid_argument("a probe needs at least 2 ranks");
}

bench::Measurement run_probe(bench::World& world, const bench::Point& point) {
  const Probe& probe = probe_named(point.probe);
  Lab lab(world, point, window_bytes(point));
  bench::Measurement result;
  result.unit = probe.unit;
  try {
    probe.run(lab);
    result.samples = std::move(lab.samples);
  } catch (const bench::Failure& failure) {
    result.status = failure.status;
    result.reason = failure.reason;
  }
  return result;
}

}  // namespace tidesort::probes
