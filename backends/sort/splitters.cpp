#include "sort/splitters.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <functional>

#include "sort/scramble.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

struct Candidate {
  std::size_t index;   // Its position in this round's messages.
  std::size_t window;  // The splitter whose window it is drawn from.
  // Its index among this rank's items. If the index is below the window, a lower rank holds the
  // candidate. If it is past the window, a higher rank does.
  std::int64_t place;
};

std::uint64_t candidates_per_window(std::size_t open) {
  return std::clamp(tuning::kCandidateBudget / open, tuning::kFewestCandidates,
                    tuning::kMostCandidates);
}

// The buffer first holds the candidates' keys and the work space to reduce them. It is then reused
// for their counts and the work space to scan those.
std::size_t buffer_words(std::size_t candidates, std::size_t key_words) {
  return candidates * std::max<std::size_t>(2 * key_words, 4);
}

// How many buckets lie between two edges of the first scan.
std::size_t edge_stride(std::size_t buckets) {
  return (buckets + tuning::kEdgeBudget - 1) / tuning::kEdgeBudget;
}

bool is_below(const Cut& cut, std::int64_t place) {
  return place < static_cast<std::int64_t>(cut.mine);
}

}  // namespace

Splitters::Splitters(Context& context, const Key& key)
    : context_(context),
      key_(key),
      low_(context.meter()),
      high_(context.meter()),
      next_low_(context.meter()),
      next_high_(context.meter()),
      buffer_(context.meter()) {}

void Splitters::reserve(std::size_t most_parts, std::size_t most_buckets) {
  for (Table<Cut>* cuts : {&low_, &high_, &next_low_, &next_high_}) cuts->reserve(most_parts + 1);
  const std::size_t open = most_parts - 1;
  const std::size_t candidates = std::clamp(
      tuning::kCandidateBudget, open * tuning::kFewestCandidates, open * tuning::kMostCandidates);
  const std::size_t edges =
      std::min(most_buckets, std::max(tuning::kEdgeBudget, open * edge_stride(most_buckets)));
  buffer_.reserve(std::max(buffer_words(candidates, key_.words()), open > 0 ? 4 * edges : 0));
}

std::span<const Cut> Splitters::find(const Level& level, Partition& partition) {
  const std::span<const std::uint64_t> targets = level.first_position;
  Tree tree = level.tree(context_.transport);
  if (open_windows(targets, level.end) > 0 && partition.buckets().count() > 1)
    narrow_to_buckets(tree, level, partition);
  sort_windows(partition);
  return run_rounds(tree, targets, {partition.items(), {}});
}

std::span<const Cut> Splitters::find(Tree& tree, std::span<const std::uint64_t> targets,
                                     const Cut& end, const SortedItems& sorted) {
  open_windows(targets, end);
  return run_rounds(tree, targets, sorted);
}

// Starts each window as the whole range, and returns the number that are open.
std::size_t Splitters::open_windows(std::span<const std::uint64_t> targets, const Cut& end) {
  next_low_.assign(targets.size(), Cut{});
  next_high_.assign(targets.size(), end);
  return tighten(targets);
}

std::span<const Cut> Splitters::run_rounds(Tree& tree, std::span<const std::uint64_t> targets,
                                           const SortedItems& sorted) {
  std::uint64_t& rounds = context_.transport.stats.splitter_rounds;
  for (std::size_t open = tighten(targets); open > 0; open = tighten(targets)) {
    run_round(tree, {targets, candidates_per_window(open), ++rounds}, sorted);
  }
  return low_;
}

// The edges of the buckets are cuts. To keep the messages short, the first scan sums only evenly
// spaced edges, and the second the edges between those that enclose a splitter.
void Splitters::narrow_to_buckets(Tree& tree, const Level& level, Partition& partition) {
  const std::span<const std::uint64_t> targets = level.first_position;
  std::span<const std::uint64_t> totals = offer_spaced_edges(tree, targets, partition);
  if (partition.scatter_again_if_misled(level, totals, edge_stride(partition.buckets().count()))) {
    open_windows(targets, level.end);
    totals = offer_spaced_edges(tree, targets, partition);
  }
  const std::size_t buckets = partition.buckets().count();
  const std::size_t stride = edge_stride(buckets);
  const std::size_t open = tighten(targets);
  if (stride == 1 || open == 0) return;

  std::bitset<tuning::kEdgeBudget> has_splitter;
  for (std::size_t window = 0; window < low_.size(); ++window) {
    if (low_[window].total == high_[window].total) continue;
    has_splitter.set(std::ranges::upper_bound(totals, targets[window]) - totals.begin() - 1);
  }
  buffer_.clear();
  for (std::size_t edge = 0; edge < buckets; ++edge) {
    if (has_splitter[edge / stride]) buffer_.push_back(partition.start(edge));
  }
  offer_counts(tree, targets);
  tighten(targets);
}

// Returns the items of all ranks before each of those edges.
std::span<const std::uint64_t> Splitters::offer_spaced_edges(Tree& tree,
                                                             std::span<const std::uint64_t> targets,
                                                             const Partition& partition) {
  const std::size_t buckets = partition.buckets().count();
  buffer_.clear();
  for (std::size_t edge = 0; edge < buckets; edge += edge_stride(buckets)) {
    buffer_.push_back(partition.start(edge));
  }
  return offer_counts(tree, targets).total;
}

// The buffer holds this rank's count of items before each of some cuts. Completes and offers them.
Scan<std::uint64_t> Splitters::offer_counts(Tree& tree, std::span<const std::uint64_t> targets) {
  const std::size_t count = buffer_.size();
  buffer_.resize(4 * count);
  const std::span buffer(buffer_);
  const Scan<std::uint64_t> sums =
      tree.scan(buffer.first(count), buffer.subspan(count), std::plus<>{});
  for (std::size_t cut = 0; cut < count; ++cut) {
    offer(targets, {buffer[cut], sums.before[cut], sums.total[cut]});
  }
  return sums;
}

// Each open window is now one bucket, which several splitters may share.
void Splitters::sort_windows(Partition& partition) {
  BucketSet chosen;
  for (std::size_t window = 0; window < low_.size(); ++window) {
    if (low_[window].mine < high_[window].mine) chosen.set(partition.bucket_at(low_[window].mine));
  }
  partition.sort_early(chosen);
}

// Stratified sampling: a window's items, concatenated in rank order, are divided into equal strata,
// and each stratum gives one candidate. So in a small window, every item is a candidate.
template <class Visit>
void Splitters::each_candidate(const Round& round, Visit visit) const {
  std::size_t index = 0;
  for (std::size_t window = 0; window < low_.size(); ++window) {
    const Cut& low = low_[window];
    const Cut& high = high_[window];
    const std::uint64_t width = high.total - low.total;
    const std::uint64_t strata = std::min(width, round.per_window);
    // If the input is in order already, or its keys are equal, this item is the splitter.
    const std::uint64_t guess = round.targets[window] - low.total;
    std::uint64_t begin = 0;
    for (std::uint64_t stratum = 1; stratum <= strata; ++stratum, ++index) {
      const std::uint64_t end = width / strata * stratum + std::min(stratum, width % strata);
      const std::uint64_t pick =
          begin <= guess && guess < end
              ? guess
              : begin + scramble((round.number << 40) + index) % (end - begin);
      const auto place = static_cast<std::int64_t>(low.mine + pick - (high.lower - low.lower));
      visit(Candidate{index, window, place});
      begin = end;
    }
  }
}

void Splitters::run_round(Tree& tree, const Round& round, const SortedItems& sorted) {
  const std::size_t words = key_.words();
  std::size_t count = 0;
  double comparisons = 0;
  for (std::size_t window = 0; window < low_.size(); ++window) {
    const auto drawn = std::min(high_[window].total - low_[window].total, round.per_window);
    count += drawn;
    comparisons +=
        static_cast<double>(drawn * std::bit_width(high_[window].mine - low_[window].mine));
  }
  buffer_.assign(buffer_words(count, words), 0);
  const std::span buffer(buffer_);
  const auto is_mine = [&](const Candidate& candidate) {
    return !is_below(low_[candidate.window], candidate.place) &&
           is_below(high_[candidate.window], candidate.place);
  };

  const std::span keys = buffer.last(count * words);
  each_candidate(round, [&](const Candidate& candidate) {
    if (is_mine(candidate)) key_.all_words(sorted[candidate.place], &keys[candidate.index * words]);
  });
  tree.allreduce(keys, buffer, std::bit_or<>{});

  const std::span counts = buffer.first(count);
  context_.work(Work::comparison, comparisons, [&] {
    each_candidate(round, [&](const Candidate& candidate) {
      const auto precedes = [&](std::size_t item) {
        const int order = key_.compare(sorted[item], &keys[candidate.index * words]);
        return order < 0 || (order == 0 && static_cast<std::int64_t>(item) < candidate.place);
      };
      counts[candidate.index] =
          first_failing(low_[candidate.window].mine, high_[candidate.window].mine, precedes);
    });
  });
  const Scan<std::uint64_t> sums = tree.scan(counts, buffer.subspan(count), std::plus<>{});

  each_candidate(round, [&](const Candidate& candidate) {
    const std::size_t index = candidate.index;
    const Cut before{counts[index], sums.before[index], sums.total[index]};
    const bool from_lower = is_below(low_[candidate.window], candidate.place);
    offer(round.targets, before);
    offer(round.targets, {before.mine + (is_mine(candidate) ? 1 : 0),
                          before.lower + (from_lower ? 1 : 0), before.total + 1});
  });
}

// A cut may narrow the window of any splitter. This gives it to the nearest splitter on each side,
// and `tighten` propagates it to the others.
void Splitters::offer(std::span<const std::uint64_t> targets, const Cut& cut) {
  const std::size_t above =
      std::lower_bound(targets.begin(), targets.end(), cut.total) - targets.begin();
  if (cut.total > next_low_[above].total) next_low_[above] = cut;
  if (above > 0 && cut.total < next_high_[above - 1].total) next_high_[above - 1] = cut;
}

// Applies this round's cuts, and returns the number of windows that are still open. A window is
// closed, with zero width, once its splitter is found.
std::size_t Splitters::tighten(std::span<const std::uint64_t> targets) {
  for (std::size_t window = 1; window < targets.size(); ++window) {
    const Cut& previous = next_low_[window - 1];
    if (previous.total > next_low_[window].total) next_low_[window] = previous;
  }
  std::size_t open = 0;
  for (std::size_t window = targets.size(); window-- > 0;) {
    Cut& low = next_low_[window];
    Cut& high = next_high_[window];
    if (window + 1 < targets.size() && next_high_[window + 1].total < high.total) {
      high = next_high_[window + 1];
    }
    if (low.total == targets[window]) high = low;
    if (high.total == targets[window]) low = high;
    if (low.total != high.total) ++open;
  }
  low_ = next_low_;
  high_ = next_high_;
  return open;
}

}  // namespace tidesort
