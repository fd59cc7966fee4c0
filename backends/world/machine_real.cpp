#include "world/machine.hpp"

#include <cstdlib>
#include <string_view>

namespace tidesort {

void prepare_machine() {}

int my_group() {
  const char* name = std::getenv("TIDESORT_GROUP");
  return name != nullptr ? static_cast<int>(std::hash<std::string_view>{}(name) >> 33) : 0;
}

std::optional<std::string> scheduler_name(int rank) {
  const char* task = std::getenv("SLURM_PROCID");
  const char* name = std::getenv("SLURMD_NODENAME");
  if (task == nullptr || name == nullptr || task != std::to_string(rank)) return {};
  return name;
}

tidesort_network with_machine_costs(tidesort_network network) { return network; }

std::uint64_t bytes_between_nodes() { return 0; }

std::uint64_t bytes_between_groups() { return 0; }

Context::WorkHook work_hook(const Transport& transport, double slowdown) {
  if (slowdown == 1) return {};
  return [&transport, slowdown](Work /*kind*/, double /*units*/, double began) {
    const double until = began + (transport.now() - began) * slowdown;
    while (transport.now() < until) {
    }
  };
}

}  // namespace tidesort
