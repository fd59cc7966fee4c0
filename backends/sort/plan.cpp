#include "sort/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "sort/items.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

constexpr double kCopySeconds = 1e-12 * tuning::kCopyPicoseconds;

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

std::uint64_t doublings(std::uint64_t count) { return std::bit_width(count - 1); }

double message_seconds(const tidesort_network& network) {
  return network.message_seconds > 0 ? network.message_seconds : 1e-9 * tuning::kMessageNanoseconds;
}

double byte_seconds(const tidesort_network& network) {
  return network.byte_seconds > 0 ? network.byte_seconds : 1e-12 * tuning::kBytePicoseconds;
}

// The time of an exchange between nodes, if teams of `team` ranks combine. A team sends a bundle to
// each part, and one more for each receiver's edge that falls inside its items. The NIC's messages
// or its bytes set the time, whichever take longer.
double exchange_seconds(const Sizes& sizes, std::uint64_t parts, std::uint64_t team,
                        const tidesort_network& network) {
  const std::uint64_t edges = parts < static_cast<std::uint64_t>(sizes.ranks) ? team : 0;
  const std::uint64_t bundles = std::clamp<std::uint64_t>(team * sizes.items, 1, parts + edges);
  const std::uint64_t messages = divide_up(sizes.node_ranks, team) * bundles *
                                 (team * sizes.bytes() > bundles * tuning::kPackedBytes ? 2 : 1);
  const auto bytes = static_cast<double>(sizes.bytes());
  const double nic = std::max(static_cast<double>(messages) * message_seconds(network),
                              sizes.node_ranks * bytes * byte_seconds(network));
  const std::uint64_t forwarded =
      team > 1 ? team * sizes.bytes() / team_for(sizes, parts).forwarders : 0;
  return nic + static_cast<double>(forwarded) * kCopySeconds;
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
  const std::uint64_t team = combines(sizes, parts, network) ? team_for(sizes, parts).ranks : 1;
  double seconds = 0;
  for (int level = 0; level < levels; ++level, units = divide_up(units, parts)) {
    const std::uint64_t ranks = units * unit_ranks;
    const std::uint64_t tree_bytes = tuning::kTreeBytes + parts * tuning::kTreeBytesPerPart;
    seconds += static_cast<double>(sizes.bytes() + doublings(ranks) * tree_bytes) * kCopySeconds;
    if (!spans_nodes) continue;
    const std::uint64_t messages = doublings(divide_up(ranks, sizes.node_ranks)) *
                                   (tuning::kTreeMessages + parts / tuning::kPartsPerTreeMessage);
    seconds += static_cast<double>(messages) * message_seconds(network) +
               exchange_seconds(sizes, parts, team, network);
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
  const std::uint64_t team = team_for(sizes, parts).ranks;
  if (team == 1 || network.combine == TIDESORT_COMBINE_OFF) return false;
  if (network.combine == TIDESORT_COMBINE_ON) return true;
  return sizes.bytes() <= tuning::kMostForwardedBytes / 2 &&
         exchange_seconds(sizes, parts, team, network) < exchange_seconds(sizes, parts, 1, network);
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
