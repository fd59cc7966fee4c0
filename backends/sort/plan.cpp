#include "sort/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "sort/items.hpp"
#include "tuning_network.hpp"

namespace tidesort {
namespace {

constexpr double kLocalMessageSeconds = 1e-9 * tuning::kLocalMessageNanoseconds;
constexpr double kCopySeconds = 1e-12 * tuning::kCopyPicoseconds;

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

double message_seconds(const tidesort_network& network) {
  return network.message_seconds > 0 ? network.message_seconds : 1e-9 * tuning::kMessageNanoseconds;
}

double byte_seconds(const tidesort_network& network) {
  return network.byte_seconds > 0 ? network.byte_seconds : 1e-12 * tuning::kBytePicoseconds;
}

// The time for the messages of one level's exchange, if teams of `team` ranks combine. A team sends
// a bundle to each part, and one more for each receiver's edge that falls inside its items.
double exchange_seconds(const Job& job, std::uint64_t parts, std::uint64_t team,
                        const tidesort_network& network) {
  const std::uint64_t edges = parts < static_cast<std::uint64_t>(job.ranks) ? team : 0;
  const std::uint64_t bundles = std::clamp<std::uint64_t>(team * job.items, 1, parts + edges);
  const std::uint64_t messages = team * job.bytes() > bundles * tuning::kPackedBytes ? 2 : 1;
  const double nic = message_seconds(network) *
                     static_cast<double>(divide_up(job.node_ranks, team) * bundles * messages);
  if (team == 1) return nic;
  const auto forwarded = static_cast<double>(team * job.bytes()) /
                         static_cast<double>(team_for(job, parts).forwarders);
  return nic + forwarded * kCopySeconds + static_cast<double>(team) * kLocalMessageSeconds;
}

double sort_seconds(const Job& job, int levels, const tidesort_network& network) {
  const int across = levels_across_nodes(job.nodes, job.node_ranks, levels);
  const int crossing = across > 0 ? across : levels;
  const std::uint64_t parts = fan_out(across > 0 ? job.nodes : job.ranks, crossing);
  // With more parts than this, even pieces of equal length are tiny, and the waves are many.
  if (levels > 1 && 2 * parts > tuning::kWavePieces) return std::numeric_limits<double>::max();
  const std::uint64_t team = combines(job, parts, network) ? team_for(job, parts).ranks : 1;
  const auto bytes = static_cast<double>(job.bytes());
  const double exchange =
      exchange_seconds(job, parts, team, network) + job.node_ranks * bytes * byte_seconds(network);
  // The ranges of successive levels shrink, so that their trees have these heights in all.
  const double heights = std::bit_width(job.nodes - 1U) * (crossing + 1) / 2.0;
  return crossing * exchange + heights * tuning::kTreeMessagesPerLevel * message_seconds(network) +
         levels * bytes * tuning::kCopiesPerLevel * kCopySeconds;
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

Team team_for(const Job& job, std::uint64_t parts) {
  const std::uint64_t sent = std::max<std::uint64_t>(
      job.bytes() + std::min(parts, job.items) * tuning::kHeaderBytes, tuning::kHeaderBytes);
  const std::uint64_t load =
      std::clamp(sent, tuning::kForwarderBytes, tuning::kMostForwardedBytes / 2);
  const auto most = std::clamp<std::uint64_t>(parts * load / sent, 1, tuning::kMostBundled);
  const std::uint64_t ranks = divide_up(job.node_ranks, divide_up(job.node_ranks, most));
  return {ranks, std::min({divide_up(ranks * sent, load), ranks, parts})};
}

bool combines(const Job& job, std::uint64_t parts, const tidesort_network& network) {
  const std::uint64_t team = team_for(job, parts).ranks;
  if (team == 1 || network.combine == TIDESORT_COMBINE_OFF) return false;
  if (network.combine == TIDESORT_COMBINE_ON) return true;
  return job.bytes() <= tuning::kMostForwardedBytes / 2 &&
         exchange_seconds(job, parts, team, network) < exchange_seconds(job, parts, 1, network);
}

int choose_levels(const Job& job, const tidesort_network& network) {
  if (job.nodes == 1) return 1;
  int best = 1;
  for (int levels = 2; levels <= TIDESORT_MAX_LEVELS; ++levels) {
    if (sort_seconds(job, levels, network) < sort_seconds(job, best, network)) best = levels;
  }
  return best;
}

}  // namespace tidesort
