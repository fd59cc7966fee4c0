// For each line of sizes and costs, prints what the sort plans: its levels, and the first level's
// parts, team and forwarders, and whether it packs.
#include "sort/plan.hpp"

#include <iostream>

int main() {
  using namespace tidesort;
  Sizes sizes{};
  tidesort_network network{};
  while (std::cin >> sizes.ranks >> sizes.nodes >> sizes.node_ranks >> sizes.items >>
         sizes.item_bytes >> sizes.one_sided >> network.message_seconds >> network.byte_seconds >>
         network.combine) {
    const int levels = choose_levels(sizes, network);
    const int across = levels_across_nodes(sizes.nodes, sizes.node_ranks, levels);
    const auto parts = across > 0 ? fan_out(sizes.nodes, across) : fan_out(sizes.ranks, levels);
    const Team team = combines(sizes, parts, network) ? team_for(sizes, parts) : Team{};
    std::cout << levels << ' ' << parts << ' ' << team.ranks << ' ' << team.forwarders << ' '
              << packs(sizes, parts, network) << '\n';
  }
}
