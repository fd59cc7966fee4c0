#include "sort/waves.hpp"

#include <algorithm>
#include <functional>

#include "sort/levels.hpp"
#include "sort/plan.hpp"

namespace tidesort {
namespace {

// The first counts are of shares for each part, and the rest of outputs in each part.
std::size_t counts_in(const Level& level) {
  return level.needs_directory() ? 2 * level.parts() : level.parts();
}

// A run is the last stripe in which some ranks' shares start, in the high half of a word, and the
// number of those shares. Stripes that are 2^32 apart are confused, which can only add waves.
constexpr std::uint64_t kRunLength = UINT32_MAX;

std::uint64_t join_runs(std::uint64_t lower, std::uint64_t higher) {
  if (higher == 0) return lower;
  return lower >> 32 == higher >> 32 ? higher + (lower & kRunLength) : higher;
}

}  // namespace

Waves::Waves(Transport& transport)
    : transport_(transport), parts_(&transport.meter), sums_(&transport.meter) {}

// A rank cannot get more pieces than there are ranks, nor than it has items.
bool Waves::possible(int ranks) const {
  return std::min<std::uint64_t>(ranks, width_) > transport_.wave_pieces;
}

void Waves::reserve(std::size_t most_parts, std::uint64_t width) {
  width_ = width;
  if (!possible(transport_.size())) return;
  parts_.reserve(most_parts);
  sums_.reserve(8 * most_parts);
}

// An output may span two slots, and one share may then reach into the stripes of both.
std::size_t Waves::most_received() const {
  const std::uint64_t pieces = transport_.size() + (possible(transport_.size()) ? 1 : 0);
  return std::min({pieces, width_, 2 * transport_.wave_pieces + 4});
}

void Waves::open(const Level& level) {
  ++transport_.network_stats.waves;
  has_cuts_ = false;
  stripes_ = 1;
  stripes_done_ = 0;
  if (!possible(level.ranks.size())) return;
  Scan<std::uint64_t> tiny = count_tiny(level);
  const std::uint64_t waves = divide_up(std::ranges::max(tiny.total), transport_.wave_pieces);
  if (waves <= 1) return;
  // If a part is a single rank, cuts keep every receiver busy too.
  if (level.parts() < static_cast<std::size_t>(level.ranks.size())) {
    if (find_stripes(level, 2 * waves)) return;
    tiny = count_tiny(level);  // The search has overwritten the counts.
  }
  find_cuts(level, tiny);
}

Scan<std::uint64_t> Waves::count_tiny(const Level& level) {
  const auto tiny = [&](std::uint64_t length) {
    return length > 0 && length * transport_.wave_pieces < width_;
  };
  const std::size_t parts = level.parts();
  const std::size_t counted = counts_in(level);
  sums_.assign(4 * counted, 0);
  const std::span sums(sums_);
  for (std::size_t part = 0; part < parts; ++part) sums[part] = tiny(level.shares[part].count);
  if (level.needs_directory()) sums[parts + level.my_part] = tiny(level.out_count);
  return level.tree(transport_).scan(sums.first(counted), sums.subspan(counted), std::plus<>{});
}

// Each further try aims at stripes that are half full, so that it is usually the last.
bool Waves::find_stripes(const Level& level, std::uint64_t most_stripes) {
  while (stripes_ <= most_stripes) {
    const std::uint64_t most = most_in_a_stripe(level);
    if (most <= transport_.wave_pieces) return true;
    stripes_ *= divide_up(2 * most, transport_.wave_pieces);
  }
  stripes_ = 1;
  return false;
}

// The most shares, or outputs, that start in one stripe. They lie in the order of their ranks.
std::uint64_t Waves::most_in_a_stripe(const Level& level) {
  const auto run = [&](std::size_t part, std::uint64_t position, std::uint64_t length) {
    const std::uint64_t offset = position - level.first_position[part];
    const std::uint64_t stripe =
        offset / width_ * stripes_ + offset % width_ / divide_up(width_, stripes_);
    return length > 0 ? stripe << 32 | 1 : 0;
  };
  const std::size_t parts = level.parts();
  const std::size_t counted = counts_in(level);
  sums_.assign(4 * counted, 0);
  const std::span sums(sums_);
  for (std::size_t part = 0; part < parts; ++part) {
    sums[part] = run(part, level.shares[part].position, level.shares[part].count);
  }
  if (level.needs_directory()) {
    sums[parts + level.my_part] = run(level.my_part, level.my_position, level.out_count);
  }
  Tree tree = level.tree(transport_);
  const Scan<std::uint64_t> runs = tree.scan(sums.first(counted), sums.subspan(counted), join_runs);
  std::uint64_t most = 0;
  for (std::size_t index = 0; index < counted; ++index) {
    most = std::max(most, join_runs(runs.before[index], sums[index]) & kRunLength);
  }
  return tree.allreduce(most, kGreater);
}

void Waves::find_cuts(const Level& level, const Scan<std::uint64_t>& tiny) {
  has_cuts_ = true;
  const std::uint64_t most = transport_.wave_pieces;
  const std::size_t parts = level.parts();
  const std::size_t my_output = parts + level.my_part;
  const std::span sums(sums_);
  const auto cuts = [&](std::size_t index) {
    return sums[index] > 0 && tiny.before[index] > 0 && tiny.before[index] % most == 0;
  };
  output_cut_ = level.needs_directory() && cuts(my_output) ? level.my_position : 0;
  parts_.resize(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    const std::uint64_t cut = cuts(part) ? level.shares[part].position : 0;
    parts_[part] = {{}, level.first_position[part + 1] - level.first_position[part], cut};
    // Each part starts at a different cut and wraps around, so that all senders work in each wave.
    const std::uint64_t start = cut > 0 ? part % ((tiny.total[part] - 1) / most + 1) : 0;
    sums[part] = tiny.before[part] == start * most ? cut : 0;
  }
  level.tree(transport_).allreduce(sums.first(parts), sums.subspan(parts), kGreater);
  for (std::size_t part = 0; part < parts; ++part) {
    parts_[part].wave.begin = std::max(sums[part], level.first_position[part]);
  }
  find_ends(level);
}

bool Waves::advance(const Level& level) {
  if (++stripes_done_ < stripes_) {
    ++transport_.network_stats.waves;
    level.tree(transport_).allreduce(std::uint64_t{}, kGreater);
    return true;
  }
  if (!has_cuts_) return false;
  bool more = false;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    Progress& progress = parts_[part];
    progress.left -= progress.wave.length();
    const bool wraps = progress.wave.end == level.first_position[part + 1];
    progress.wave.begin = wraps ? level.first_position[part] : progress.wave.end;
    more = more || progress.left > 0;
  }
  if (!more) return false;
  ++transport_.network_stats.waves;
  find_ends(level);
  return true;
}

// A wave ends at the next cut, which is the one that is farthest from the end of the part.
void Waves::find_ends(const Level& level) {
  const std::size_t parts = parts_.size();
  const std::span sums(sums_);
  const auto distance = [&](std::size_t part, std::uint64_t cut) {
    return cut > parts_[part].wave.begin ? level.first_position[part + 1] - cut : 0;
  };
  for (std::size_t part = 0; part < parts; ++part) sums[part] = distance(part, parts_[part].cut);
  sums[level.my_part] = std::max(sums[level.my_part], distance(level.my_part, output_cut_));
  level.tree(transport_).allreduce(sums.first(parts), sums.subspan(parts), kGreater);
  for (std::size_t part = 0; part < parts; ++part) {
    Stretch& wave = parts_[part].wave;
    wave.end =
        std::min(level.first_position[part + 1] - sums[part], wave.begin + parts_[part].left);
  }
}

Stretch Waves::clip(std::size_t part, Stretch stretch) const {
  return has_cuts_ ? stretch.within(parts_[part].wave) : stretch;
}

// A sender's shares lie at about the same place in every part. So each part starts with a different
// stripe, and all senders work in each wave.
Stretch Waves::stripe(std::size_t part, std::uint64_t slot) const {
  const std::uint64_t length = divide_up(width_, stripes_);
  const std::uint64_t begin = slot + (part + stripes_done_) % stripes_ * length;
  return Stretch{begin, begin + length}.within({slot, slot + width_});
}

}  // namespace tidesort
