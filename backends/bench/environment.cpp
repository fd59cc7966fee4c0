#include "bench/environment.hpp"

#include <hwy/highway.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>

#include "probes/host_list.hpp"
#include "world/events.hpp"
#include "world/machine.hpp"

namespace tidesort::bench {
namespace {

using Name = std::array<char, 72>;

struct Binding {
  Name host;
  cpu_set_t cpus;
};

// The hosts and CPU bindings of a range of consecutive ranks.
struct BindingSummary {
  Binding first, last;
  int fewest_cpus, most_cpus;
  bool shared_cpus;
  int listed;
  std::array<Name, 64> hosts;

  void append(const BindingSummary& higher) {
    fewest_cpus = std::min(fewest_cpus, higher.fewest_cpus);
    most_cpus = std::max(most_cpus, higher.most_cpus);
    cpu_set_t both;
    CPU_AND(&both, &last.cpus, &higher.first.cpus);
    const bool same_host = last.host == higher.first.host;
    shared_cpus = shared_cpus || higher.shared_cpus || (same_host && CPU_COUNT(&both) > 0);
    last = higher.last;
    for (const Name& name : std::span(higher.hosts).first(higher.listed)) {
      const auto known = std::span(hosts).first(listed);
      if (known.size() == hosts.size()) break;
      if (std::find(known.begin(), known.end(), name) == known.end()) hosts.at(listed++) = name;
    }
  }
};

// Counts hosts without a table of them. It counts the blocks of consecutive ranks on one host,
// until rank 0's host appears again. That is right for both block and cyclic placement of the
// ranks.
int count_nodes(const World& world, const Name& mine, const Name& first_host) {
  struct Blocks {
    Name first, last;
    int count;
    // The number of blocks before rank 0's host appears again, or 0 if it does not.
    int before_return;
  };
  Blocks all{mine, mine, 1, 0};
  fold_value(world.fold, all, [&](Blocks& lower, const Blocks& higher) {
    const int joined = lower.last == higher.first ? 1 : 0;
    if (lower.before_return == 0 && joined == 0 && higher.first == first_host) {
      lower.before_return = lower.count;
    } else if (lower.before_return == 0 && higher.before_return > 0) {
      lower.before_return = lower.count + higher.before_return - joined;
    }
    lower.count += higher.count - joined;
    lower.last = higher.last;
  });
  return all.before_return > 0 ? all.before_return : all.count;
}

// The longest run of consecutive ranks on one host.
int longest_block(const World& world, const Name& mine) {
  struct Blocks {
    Name first, last;
    int ranks, head, tail, longest;  // `head` and `tail` are the first and the last block's ranks.
  };
  Blocks all{mine, mine, 1, 1, 1, 1};
  fold_value(world.fold, all, [](Blocks& lower, const Blocks& higher) {
    const int joined = lower.last == higher.first ? lower.tail + higher.head : 0;
    lower.longest = std::max({lower.longest, higher.longest, joined});
    if (joined > 0 && lower.head == lower.ranks) lower.head = joined;
    lower.tail = joined > 0 && higher.tail == higher.ranks ? joined : higher.tail;
    lower.ranks += higher.ranks;
    lower.last = higher.last;
  });
  return all.longest;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name"))
      return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "unknown";
}

// Highway gives better SIMD targets lower bits, so the lowest bit that both the CPU and the
// compiler support is the target that its sort uses.
std::string simd_name() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(targets & -targets);
}

std::string compiler_name() {
#if defined(__GNUC__) && !defined(__clang__)
  return "GCC " __VERSION__;
#else
  return __VERSION__;
#endif
}

}  // namespace

Environment describe_environment(const World& world) {
  Binding binding{};
  world.host.copy(binding.host.data(), binding.host.size() - 1);
  sched_getaffinity(0, sizeof binding.cpus, &binding.cpus);
  const int cpus = CPU_COUNT(&binding.cpus);
  auto all = std::make_unique<BindingSummary>(
      BindingSummary{binding, binding, cpus, cpus, false, 1, {binding.host}});
  fold_value(world.fold, *all,
             [](BindingSummary& lower, const BindingSummary& higher) { lower.append(higher); });
  Environment environment{};
  environment.nodes = std::max(all->listed, count_nodes(world, binding.host, all->hosts[0]));
  if (!kSimulated) {
    // A cyclic placement has no blocks, and spreads the ranks evenly.
    const int even = (world.size() + environment.nodes - 1) / environment.nodes;
    environment.ranks_per_node = std::max(even, longest_block(world, binding.host));
  }
  if (world.rank() != 0) return environment;
  for (const Name& name : std::span(all->hosts).first(all->listed)) {
    environment.hosts.emplace_back(name.data());
  }
  environment.fewest_cpus = all->fewest_cpus;
  environment.most_cpus = all->most_cpus;
  environment.shared_cpus = all->shared_cpus;
  environment.library = world.library;
  environment.cpu = cpu_name();
  environment.simd = simd_name();
  environment.highway =
      std::to_string(HWY_MAJOR) + "." + std::to_string(HWY_MINOR) + "." + std::to_string(HWY_PATCH);
  environment.compiler = compiler_name();
  return environment;
}

// The fold's value has a slot for each node: the names in sorted order, and then the empty slots.
std::string list_hosts(const World& world) {
  std::vector<Name> names(describe_environment(world).nodes);
  node_name(world).copy(names[0].data(), sizeof(Name) - 1);
  world.fold(std::as_writable_bytes(std::span(names)), [&](auto /*lower*/, auto higher_bytes) {
    std::vector<Name> higher(names.size());
    std::memcpy(higher.data(), higher_bytes.data(), higher_bytes.size());
    const auto order = [](const Name& name) {
      const std::string_view text = name.data();
      return std::tuple(text.empty(), text.size(), text);
    };
    std::vector<Name> both;
    std::ranges::set_union(names, higher, std::back_inserter(both), {}, order, order);
    std::copy_n(both.begin(), names.size(), names.begin());
  });
  std::vector<std::string> found;
  for (const Name& name : names) {
    if (name[0] != 0) found.emplace_back(name.data());
  }
  return probes::host_list(found);
}

}  // namespace tidesort::bench
