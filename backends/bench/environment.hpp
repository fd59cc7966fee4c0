// Where the ranks run.
#pragma once

#include <string>
#include <vector>

#include "world/world.hpp"

namespace tidesort::bench {

struct Environment {
  int nodes;
  int ranks_per_node;  // On the fullest node. A launcher may not have followed the plan.
  std::vector<std::string> hosts;  // The first 64.
  int fewest_cpus, most_cpus;      // The number of CPUs that a rank may run on.
  bool shared_cpus;
  std::string library, cpu, simd, highway, compiler;
};

// Collective. Only rank 0 gets the names.
Environment describe_environment(const World& world);

// Collective. All the nodes, as a Slurm host list.
std::string list_hosts(const World& world);

}  // namespace tidesort::bench
