#include "sort/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "sort/items.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

constexpr double kCopySeconds = 1e-12 * tuning::kCopyPicoseconds;

std::uint64_t doublings(std::uint64_t count) { return std::bit_width(count - 1); }

double message_seconds(const tidesort_network& network) {
  return network.message_seconds > 0 ? network.message_seconds : 1e-9 * tuning::kMessageNanoseconds;
}

double byte_seconds(const tidesort_network& network) {
  return network.byte_seconds > 0 ? network.byte_seconds : 1e-12 * tuning::kBytePicoseconds;
}

// How a level's pieces leave their nodes.
struct Sending {
  std::uint64_t parts;
  Team team;
  bool packs = false;
};

// The waves of a level, for evenly spread keys. See waves.hpp.
std::uint64_t expected_waves(const Sizes& sizes, std::uint64_t parts) {
  const bool striped = parts < static_cast<std::uint64_t>(sizes.ranks);
  const std::uint64_t pieces = striped ? parts + 1 : parts;
  if (std::min(pieces, sizes.items) <= tuning::kWavePieces) return 1;
  return divide_up(striped ? 2 * pieces : pieces, tuning::kWavePieces);
}

// The messages at a NIC, if all pieces leave it in the bundles of teams of `team` ranks. A team
// sends a bundle to each part, and one more for each edge of a stripe that falls inside its items.
double nic_messages(const Sizes& sizes, const Sending& sending, std::uint64_t team) {
  const std::uint64_t parts = sending.parts;
  const std::uint64_t edges =
      parts < static_cast<std::uint64_t>(sizes.ranks) ? team * expected_waves(sizes, parts) : 0;
  const std::uint64_t bundles = std::clamp<std::uint64_t>(team * sizes.items, 1, parts + edges);
  const std::uint64_t packed = sending.packs ? tuning::kMostPackedBytes : tuning::kPackedBytes;
  std::uint64_t each = team * sizes.bytes() / bundles > packed ? 2 : 1;
  if (sizes.one_sided) each = 3;  // The headers, the payload and an acknowledgement.
  return static_cast<double>(divide_up(sizes.node_ranks, team) * bundles * each);
}

// The time of an exchange between nodes. The NIC's messages or its bytes set it, whichever take
// longer. A rank packs while the NIC serves the others, but a team's handover leaves the NIC idle.
double exchange_seconds(const Sizes& sizes, const Sending& sending,
                        const tidesort_network& network) {
  const auto& [parts, team, packs] = sending;
  const auto bytes = static_cast<double>(sizes.bytes());
  double messages = nic_messages(sizes, sending, 1);
  double handover = 0;
  if (team.ranks > 1) {
    const std::uint64_t waves = expected_waves(sizes, parts);
    const std::uint64_t fitting = tuning::kMostForwardedBytes /
                                  std::max<std::uint64_t>(team.ranks * sizes.bytes() / parts, 1);
    const double share = std::min(
        1.0, static_cast<double>(fitting * waves * team.forwarders) / static_cast<double>(parts));
    const std::uint64_t forwarded =
        team.ranks * sizes.bytes() / std::min(team.forwarders, divide_up(parts, waves));
    messages -= share * (messages - nic_messages(sizes, sending, team.ranks));
    handover = share * static_cast<double>(forwarded) * kCopySeconds;
  }
  const double nic = std::max(messages * message_seconds(network),
                              sizes.node_ranks * bytes * byte_seconds(network));
  return packs ? std::max(nic, 2 * bytes * kCopySeconds) : nic + handover;
}

// Of equally fast ways, this takes the one that needs the least memory.
Sending best_sending(const Sizes& sizes, std::uint64_t parts, const tidesort_network& network) {
  const Sending combined{parts, team_for(sizes, parts)};
  const bool may_combine = combined.team.ranks > 1 && network.combine != TIDESORT_COMBINE_OFF;
  if (may_combine && network.combine == TIDESORT_COMBINE_ON) return combined;
  const Sending direct{parts, {}};
  const auto is_faster = [&](const Sending& one, const Sending& other) {
    return exchange_seconds(sizes, one, network) < exchange_seconds(sizes, other, network);
  };
  return std::min({direct, Sending{parts, {}, true}, may_combine ? combined : direct}, is_faster);
}

// The time of `levels` levels that separate `units` units of `unit_ranks` ranks each.
double stage_seconds(const Sizes& sizes, std::uint64_t units, std::uint64_t unit_ranks, int levels,
                     bool spans_nodes, const tidesort_network& network) {
  const std::uint64_t parts = fan_out(units, levels);
  const std::uint64_t most =
      std::clamp(sizes.items, tuning::kFewestAutoParts, tuning::kMostAutoParts);
  if (spans_nodes && parts > most && parts < static_cast<std::uint64_t>(sizes.ranks)) {
    return std::numeric_limits<double>::infinity();
  }
  const std::uint64_t sorted_early =
      sizes.items * std::min<std::uint64_t>(parts, tuning::kMostBuckets) / tuning::kMostBuckets;
  const double local = static_cast<double>(sizes.bytes()) * kCopySeconds +
                       1e-12 * static_cast<double>(sizes.items * tuning::kScatterPicoseconds +
                                                   sorted_early * tuning::kSortPicoseconds);
  // The splitter search starts from one bucket of all ranks.
  const std::uint64_t halvings =
      doublings(sizes.ranks * std::max<std::uint64_t>(sizes.items / tuning::kMostBuckets,
                                                      tuning::kFewestBucketItems));
  const auto tree_bytes =
      static_cast<double>(tuning::kTreeBytes + parts * halvings * tuning::kTreeBytesPerPart);
  // The reduction between two waves waits for three messages at each height of the tree.
  const auto tree_messages =
      static_cast<double>(std::min(tuning::kTreeMessages + parts / tuning::kPartsPerTreeMessage,
                                   tuning::kMostTreeMessages) +
                          3 * (expected_waves(sizes, parts) - 1));
  double seconds = 0;
  for (int level = 0; level < levels; ++level, units = divide_up(units, parts)) {
    const std::uint64_t ranks = units * unit_ranks;
    const auto height =
        static_cast<double>(spans_nodes ? doublings(divide_up(ranks, sizes.node_ranks)) : 0);
    seconds += local + (static_cast<double>(doublings(ranks)) - height) * tree_bytes * kCopySeconds;
    if (!spans_nodes) continue;
    seconds +=
        height * (tree_messages * message_seconds(network) + tree_bytes * byte_seconds(network)) +
        exchange_seconds(sizes, best_sending(sizes, parts, network), network);
  }
  return seconds;
}

double sort_seconds(const Sizes& sizes, int levels, const tidesort_network& network) {
  const int across = levels_across_nodes(sizes.nodes, sizes.node_ranks, levels);
  if (across == 0) return stage_seconds(sizes, sizes.ranks, 1, levels, true, network);
  return stage_seconds(sizes, sizes.nodes, sizes.node_ranks, across, true, network) +
         stage_seconds(sizes, sizes.node_ranks, 1, levels - across, false, network);
}

}  // namespace

// It is computed in integers, since every rank must get the same result.
std::uint64_t fan_out(std::uint64_t units, int levels) {
  return first_failing(1, units, [&](std::uint64_t parts) {
    std::uint64_t reach = 1;
    for (int level = 0; level < levels && reach < units; ++level) reach *= parts;
    return reach < units;
  });
}

int levels_across_nodes(int nodes, int node_ranks, int levels) {
  if (levels == 1 || nodes == 1 || node_ranks == 1) return 0;
  const auto messages = [&](int across) {
    const int inside = levels - across;
    return across * fan_out(nodes, across) + inside * fan_out(node_ranks, inside);
  };
  int best = 1;
  for (int across = 2; across < levels; ++across) {
    if (messages(across) <= messages(best)) best = across;
  }
  return best;
}

Team team_for(const Sizes& sizes, std::uint64_t parts) {
  const std::uint64_t sent = std::max<std::uint64_t>(
      sizes.bytes() + std::min(parts, sizes.items) * tuning::kPieceHeaderBytes,
      tuning::kPieceHeaderBytes);
  const std::uint64_t load =
      std::clamp(sent, tuning::kForwarderBytes, tuning::kMostForwardedBytes / 2);
  const auto most = std::clamp<std::uint64_t>(parts * load / sent, 1, tuning::kMostBundled);
  const std::uint64_t ranks = divide_up(sizes.node_ranks, divide_up(sizes.node_ranks, most));
  return {ranks, std::min({divide_up(ranks * sent, load), ranks, parts})};
}

bool combines(const Sizes& sizes, std::uint64_t parts, const tidesort_network& network) {
  return best_sending(sizes, parts, network).team.ranks > 1;
}

bool packs(const Sizes& sizes, std::uint64_t parts, const tidesort_network& network) {
  return best_sending(sizes, parts, network).packs;
}

int choose_levels(const Sizes& sizes, const tidesort_network& network) {
  if (sizes.nodes == 1) return 1;
  int best = 1;
  for (int levels = 2; levels <= TIDESORT_MAX_LEVELS; ++levels) {
    if (sort_seconds(sizes, levels, network) < sort_seconds(sizes, best, network)) best = levels;
  }
  return best;
}

}  // namespace tidesort
