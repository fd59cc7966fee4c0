#include "sort/waves.hpp"

#include <algorithm>
#include <functional>

#include "sort/levels.hpp"

namespace tidesort {
namespace {

std::uint64_t greater_of(std::uint64_t a, std::uint64_t b) { return std::max(a, b); }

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

std::size_t Waves::most_received() const {
  return std::min<std::uint64_t>(
      {static_cast<std::uint64_t>(transport_.size()), width_, 2 * transport_.wave_pieces + 4});
}

void Waves::open(const Level& level) {
  ++transport_.network_stats.waves;
  several_ = false;
  if (!possible(level.ranks.size())) return;
  const std::uint64_t most = transport_.wave_pieces;
  const auto tiny = [&](std::uint64_t length) { return length > 0 && length * most < width_; };

  // The first counts are of tiny shares for each part, and the rest of tiny outputs in each part.
  const std::size_t parts = level.parts();
  const std::size_t counted = level.needs_directory() ? 2 * parts : parts;
  const std::size_t my_output = parts + level.my_part;
  sums_.assign(4 * counted, 0);
  const std::span sums(sums_);
  for (std::size_t part = 0; part < parts; ++part) sums[part] = tiny(level.shares[part].count);
  if (level.needs_directory()) sums[my_output] = tiny(level.out_count);
  Tree tree = level.tree(transport_);
  const Scan<std::uint64_t> scan =
      tree.scan(sums.first(counted), sums.subspan(counted), std::plus<>{});
  several_ = *std::max_element(scan.total.begin(), scan.total.end()) > most;
  if (!several_) return;

  const auto cuts = [&](std::size_t index) {
    return sums[index] > 0 && scan.before[index] > 0 && scan.before[index] % most == 0;
  };
  output_cut_ = level.needs_directory() && cuts(my_output) ? level.my_position : 0;
  parts_.resize(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    const std::uint64_t cut = cuts(part) ? level.shares[part].position : 0;
    parts_[part] = {{}, level.first_position[part + 1] - level.first_position[part], cut};
    // Each part starts at a different cut and wraps around, so that all senders work in each wave.
    const std::uint64_t start = cut > 0 ? part % ((scan.total[part] - 1) / most + 1) : 0;
    sums[part] = scan.before[part] == start * most ? cut : 0;
  }
  tree.allreduce(sums.first(parts), sums.subspan(parts), greater_of);
  for (std::size_t part = 0; part < parts; ++part) {
    parts_[part].wave.begin = std::max(sums[part], level.first_position[part]);
  }
  find_ends(level);
}

bool Waves::advance(const Level& level) {
  if (!several_) return false;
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
  level.tree(transport_).allreduce(sums.first(parts), sums.subspan(parts), greater_of);
  for (std::size_t part = 0; part < parts; ++part) {
    Stretch& wave = parts_[part].wave;
    wave.end =
        std::min(level.first_position[part + 1] - sums[part], wave.begin + parts_[part].left);
  }
}

Stretch Waves::clip(std::size_t part, Stretch stretch) const {
  if (!several_) return stretch;
  const Stretch& wave = parts_[part].wave;
  const std::uint64_t begin = std::max(stretch.begin, wave.begin);
  return {begin, std::max(begin, std::min(stretch.end, wave.end))};
}

}  // namespace tidesort
