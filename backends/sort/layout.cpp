#include "sort/layout.hpp"

namespace tidesort {

void lay_out(Context& /*context*/, Level& level, std::span<const Cut> cuts,
             std::uint64_t out_count) {
  level.out_count = out_count;
  level.shares.clear();
  for (std::size_t part = 0; part < level.parts(); ++part) {
    const Cut& begin = cuts[part];
    const Cut& end = cuts[part + 1];
    const std::uint64_t position = level.first_position[part] + (end.lower - begin.lower);
    level.shares.push_back({begin.mine, position, end.mine - begin.mine});
  }
  level.waves.open(level);
  lay_out_wave(level);
}

void lay_out_wave(Level& level) {
  level.pieces.clear();
  if (level.needs_directory()) return level.directory.look_up(level);
  // Here each slot is the output of its rank.
  for (std::size_t part = 0; part < level.parts(); ++part) {
    split_at_slots(level, part, level.shares[part], [&](Slice slice, int owner) {
      const std::uint64_t target = (slice.position - level.first_position[part]) % level.width;
      level.pieces.push_back({slice.offset, target, slice.count, owner});
    });
  }
}

}  // namespace tidesort
