#include "select/brackets.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "sort/bucket_sort.hpp"
#include "sort/scramble.hpp"
#include "sort/vectorized.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

constexpr std::size_t kMaskBits = 64;
static_assert(tuning::kPackItems % kMaskBits == 0);

// Completes records that have only their indices.
void read_keys(const Source& source, std::span<Word> records) {
  const std::size_t size = source.record_words();
  for (std::size_t at = 0; at < records.size(); at += size) {
    const std::size_t ahead = std::min(at + tuning::kPermuteAhead * size, records.size() - size);
    source.prefetch(records[ahead] - source.first);
    for (std::size_t word = 0; word < source.words; ++word)
      source.read(records[at] - source.first, word, records.subspan(at + 1 + word, 1));
  }
}

}  // namespace

Brackets::Brackets(Context& context, const Source& source, const Cut& end)
    : context_(context),
      source_(source),
      end_(end),
      held_(source.count),
      brackets_(context.meter()),
      proposed_(context.meter()),
      sample_(context.meter()),
      block_(context.meter()),
      tallies_(context.meter()) {}

void Brackets::reserve(std::size_t samples) {
  const std::size_t most = samples > 0 ? tuning::kMostBrackets : 1;
  brackets_.reserve(most);
  proposed_.reserve(most);
  brackets_.push_back({{}, {}, 0, end_.total});
  brackets_[0].high.fill(~Word{0});
  sample_.resize(2 * samples * source_.record_words());
  block_.resize(tuning::kPackItems * (source_.words + 1));
  tallies_.reserve(4 * (2 * most + 1));
}

// Calls visit(record, places) for each item inside a bracket, and fills the tallies. Items with
// equal keys come in their input order.
template <class Visit>
void Brackets::sift(std::span<const Bracket> brackets, Visit visit) {
  tallies_.assign(2 * brackets.size(), 0);
  const std::size_t per_line = std::max<std::size_t>(
      1, tuning::kCacheLine / std::max<std::size_t>(1, std::abs(source_.stride)));
  context_.work(Work::comparison, source_.count * brackets.size(), [&] {
    for (std::size_t begin = 0; begin < source_.count; begin += tuning::kPackItems) {
      const std::size_t count = std::min(tuning::kPackItems, source_.count - begin);
      for (std::size_t word = 0; word < source_.words; ++word)
        source_.read(begin, word, {&block_[word * tuning::kPackItems], count});
      for (std::size_t at = 0; at < count; at += per_line) source_.prefetch(begin + count + at);
      Word* places = &block_[source_.words * tuning::kPackItems];
      // The sieve takes whole blocks, so the last is filled up with words that are below no
      // bracket.
      std::fill(places - tuning::kPackItems + count, places, ~Word{0});
      for (std::size_t at = 0; source_.weighted() && at < count; ++at)
        places[at] = source_.weights.places_of(begin + at);
      const Stretch block{source_.first + begin, source_.first + begin + count};
      for (std::size_t index = 0; index < brackets.size(); ++index)
        sift_block(brackets[index], block, &tallies_[2 * index], visit);
    }
  });
}

// The top word of its key places most items, with no branch. Only the others become records.
template <class Visit>
void Brackets::sift_block(const Bracket& bracket, Stretch block, std::uint64_t* tally,
                          Visit& visit) {
  const std::size_t words = source_.words;
  const Word* tops = &block_[(words - 1) * tuning::kPackItems];
  const Word* places = tops + tuning::kPackItems;
  Word low = bracket.low[words];
  Word high = bracket.high[words];
  // Where that word is the whole key, the block's indices decide its ties too.
  const bool ties_below = words == 1 && block.end <= bracket.low[0];
  const bool ties_above = words == 1 && block.begin >= bracket.high[0];
  const bool all_below = ties_below && low == ~Word{0};
  const bool all_above = ties_above && high == 0;
  low += ties_below && !all_below ? 1 : 0;
  high -= ties_above && !all_above ? 1 : 0;
  const bool none_inside = all_below || all_above || low > high;

  std::array<Word, tuning::kPackItems / kMaskBits> masks;
  const auto sieve = [&](auto places_at) {
    return vectorized([=, &masks] {
      std::uint64_t below = 0;
      for (std::size_t group = 0; group < masks.size(); ++group) {
        Word mask = 0;
        for (Word bit = 0; bit < kMaskBits; ++bit) {
          const std::size_t at = group * kMaskBits + bit;
          below += places_at(at) & -static_cast<Word>(tops[at] < low);
          mask |= static_cast<Word>(tops[at] - low <= high - low) << bit;
        }
        masks[group] = mask;
      }
      return below;
    });
  };
  const std::size_t count = block.length();
  std::uint64_t below = 0;
  if (all_below) {
    below = source_.weighted() ? std::reduce(places, places + count) : count;
  } else if (source_.weighted()) {
    below = sieve([places](std::size_t at) { return places[at]; });
  } else {
    below = sieve([](std::size_t) { return Word{1}; });
  }

  Record record;
  for (std::size_t first = 0; !none_inside && first < count; first += kMaskBits) {
    for (Word mask = masks[first / kMaskBits]; mask != 0; mask &= mask - 1) {
      const std::size_t at = first + std::countr_zero(mask);
      if (at >= count) break;
      record[0] = block.begin + at;
      for (std::size_t word = 0; word < words; ++word)
        record[1 + word] = block_[word * tuning::kPackItems + at];
      const std::uint64_t filled = source_.weighted() ? places[at] : 1;
      if (source_.precedes(record.data(), bracket.low.data())) {
        below += filled;
      } else if (filled > 0 && source_.precedes(record.data(), bracket.high.data())) {
        tally[1] += filled;
        visit(record, filled);
      }
    }
  }
  tally[0] += below;
}

// Returns the number of items inside, whether or not they fit.
std::size_t Brackets::keep(std::span<const Bracket> brackets, std::span<Word> room) {
  const std::size_t size = source_.record_words();
  std::size_t held = 0;
  sift(brackets, [&](const Record& record, std::uint64_t) {
    if (++held * size > room.size()) return;
    Word* to = &room[(held - 1) * size];
    // Most keys have one word, which is not worth a call to copy.
    to[0] = record[0];
    to[1] = record[1];
    if (size > 2) std::copy_n(&record[2], size - 2, to + 2);
  });
  return held;
}

void Brackets::keep(std::span<Word> room) { held_ = keep(brackets_, room); }

// Collective. Stratified sampling of the places inside the brackets, as for the splitters. Returns
// the sorted records.
std::span<Word> Brackets::draw_sample(std::uint64_t round, CacheSorter& sorter) {
  const std::size_t size = source_.record_words();
  const std::size_t strata = std::min<std::uint64_t>(sample_.size() / 2 / size, end_.total);
  const std::span sample = std::span(sample_).first(strata * size);
  const std::span work = std::span(sample_).last(strata * size);
  const std::uint64_t width = end_.total / strata;
  const std::uint64_t longer = end_.total % strata;
  const auto pick_of = [&](std::uint64_t stratum) {
    if (stratum == strata) return end_.total;
    const __uint128_t random = scramble((round << 40) + stratum);
    return width * stratum + std::min(stratum, longer) +
           static_cast<std::uint64_t>(random * (width + (stratum < longer ? 1 : 0)) >> 64);
  };
  std::size_t stratum = first_failing(0, strata, [&](auto at) { return pick_of(at) < end_.lower; });
  std::uint64_t next = pick_of(stratum) - end_.lower;

  std::ranges::fill(sample, 0);
  if (whole_) {
    const std::size_t first = stratum;
    for (std::uint64_t item = 0, passed = 0; next < end_.mine;
         next = pick_of(++stratum) - end_.lower) {
      if (!source_.weighted()) item = passed = next + 1;
      while (passed <= next) passed += source_.weights.places_of(item++);
      sample[stratum * size] = source_.first + item - 1;
    }
    read_keys(source_, sample.subspan(first * size, (stratum - first) * size));
  } else if (next < end_.mine) {
    std::uint64_t passed = 0;
    sift(brackets_, [&](const Record& record, std::uint64_t places) {
      for (passed += places; next < passed; next = pick_of(++stratum) - end_.lower)
        std::copy_n(record.begin(), size, &sample[stratum * size]);
    });
  }
  Tree::of_all(context_.transport).allreduce(sample, work, std::bit_or<>{});
  sort_bucket_in_place(sorter, std::as_writable_bytes(sample).data(), strata, size * sizeof(Word),
                       std::as_writable_bytes(work));
  return sample;
}

// Proposes a bracket for each place, inside its present one, and joins those that overlap. Returns
// whether they are few and narrow enough to be worth a pass.
bool Brackets::propose(std::span<const std::uint64_t> places, std::span<const Word> sample) {
  const std::size_t size = source_.record_words();
  const auto samples_before = [&](const Record& bound) {
    return first_failing(0, sample.size() / size, [&](std::size_t at) {
      return source_.precedes(&sample[at * size], bound.data());
    });
  };
  proposed_.clear();
  auto place = places.begin();
  for (const Bracket& old : brackets_) {
    const std::size_t first = samples_before(old.low);
    const auto count = static_cast<double>(samples_before(old.high) - first);
    const auto sampled = [&](double at) {
      return &sample[(first + static_cast<std::size_t>(at)) * size];
    };
    for (; place != places.end() && old.holds(*place); ++place) {
      // The samples before a place have a binomial distribution. The second term covers its skew.
      constexpr double kDeviations = tuning::kBracketDeviations;
      const double share =
          static_cast<double>(*place - old.below) / static_cast<double>(old.inside);
      const double margin =
          kDeviations * (std::sqrt(count * share * (1 - share)) + kDeviations / 2);
      const double low = count * share - margin;
      const double high = count * share + margin;
      Bracket narrower = old;
      if (low >= 0) std::copy_n(sampled(low), size, narrower.low.begin());
      if (high < count) {
        std::copy_n(sampled(high), size, narrower.high.begin());
        ++narrower.high[0];
      }
      if (proposed_.empty() ||
          source_.precedes(proposed_.back().high.data(), narrower.low.data())) {
        if (proposed_.size() == tuning::kMostBrackets) return false;
        proposed_.push_back(narrower);
      } else if (source_.precedes(proposed_.back().high.data(), narrower.high.data())) {
        proposed_.back().high = narrower.high;
      }
    }
  }
  std::size_t covered = 0;
  for (const Bracket& bracket : proposed_)
    covered += samples_before(bracket.high) - samples_before(bracket.low);
  // Heavy items fill the sample, but not the room.
  return source_.weighted() || 100 * covered <= tuning::kMostBracketPercent * sample.size() / size;
}

bool Brackets::narrow(std::span<const std::uint64_t> places, std::span<Word> room,
                      CacheSorter& sorter) {
  for (std::uint64_t round = 0; round < tuning::kMostBracketRounds; ++round) {
    if (!propose(places, draw_sample(round, sorter))) return false;
    const std::size_t held = keep(proposed_, room);
    tallies_.push_back(held * source_.record_words() > room.size() ? 1 : 0);
    const std::size_t count = tallies_.size();
    tallies_.resize(4 * count);
    const std::span tallies(tallies_);
    const Scan<std::uint64_t> sums =
        Tree::of_all(context_.transport)
            .scan(tallies.first(count), tallies.subspan(count), std::plus<>{});
    Cut end{};
    auto place = places.begin();
    for (std::size_t index = 0; index < proposed_.size(); ++index) {
      Bracket& bracket = proposed_[index];
      bracket.below = sums.total[2 * index];
      bracket.inside = sums.total[2 * index + 1];
      end = {end.mine + tallies[2 * index + 1], end.lower + sums.before[2 * index + 1],
             end.total + bracket.inside};
      while (place != places.end() && bracket.holds(*place)) ++place;
    }
    if (place != places.end()) continue;
    brackets_.swap(proposed_);
    end_ = end;
    held_ = held;
    whole_ = false;
    if (sums.total.back() == 0) return true;
  }
  return false;
}

std::uint64_t Brackets::position_of(std::uint64_t place) const {
  std::uint64_t position = 0;
  for (const Bracket& bracket : brackets_)
    position += std::min(place - std::min(place, bracket.below), bracket.inside);
  return position;
}

}  // namespace tidesort
