#include "sort/layout.hpp"

#include <algorithm>

namespace tidesort {

void lay_out(Context& /*context*/, Level& level, std::span<const Cut> cuts,
             std::uint64_t out_count) {
  level.out_count = out_count;
  level.shares.clear();
  for (std::size_t part = 0; part < level.parts(); ++part) {
    const Cut& begin = cuts[part];
    const Cut& end = cuts[part + 1];
    const std::uint64_t position = level.first_position[part] + (end.lower - begin.lower);
    level.shares.push_back({begin.mine, position, end.mine - begin.mine, 0});
  }
  level.waves.open(level);
  lay_out_wave(level);
}

void lay_out_wave(Level& level) {
  level.pieces.clear();
  if (level.needs_directory()) return level.directory.look_up(level);
  // Here each slot is the output of its rank.
  for (std::size_t part = 0; part < level.parts(); ++part) {
    const std::size_t first = level.pieces.size();
    split_at_slots(level, part, level.shares[part], level.pieces);
    for (Piece& piece : std::span(level.pieces).subspan(first)) {
      piece.target = (piece.target - level.first_position[part]) % level.width;
    }
  }
}

std::uint64_t split_at_slots(const Level& level, std::size_t part, const Piece& whole,
                             Table<Piece>& pieces) {
  const Stretch stretch = level.waves.clip(part, {whole.target, whole.target + whole.length});
  const std::uint64_t origin = level.first_position[part];
  for (std::uint64_t begin = stretch.begin; begin < stretch.end;) {
    const std::uint64_t slot = (begin - origin) / level.width;
    const std::uint64_t end = std::min(stretch.end, origin + (slot + 1) * level.width);
    pieces.push_back({whole.source + (begin - whole.target), begin, end - begin,
                      level.first_rank[part] + static_cast<std::int64_t>(slot)});
    begin = end;
  }
  return stretch.length();
}

}  // namespace tidesort
