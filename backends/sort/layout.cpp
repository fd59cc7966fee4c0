#include "sort/layout.hpp"

#include <algorithm>

#include "sort/exchange.hpp"

namespace tidesort {
namespace {

// The range's output in equal slots, one for each rank.
struct Slots {
  Range ranks;
  std::uint64_t total;

  [[nodiscard]] std::uint64_t width() const { return (total + ranks.size() - 1) / ranks.size(); }

  [[nodiscard]] std::uint64_t width_of(int rank) const {
    const std::uint64_t start = std::min(total, width() * (rank - ranks.first));
    return std::min(width(), total - start);
  }

  // Appends `piece`, whose target is a position in the range's output, cut at the slots' edges
  // and addressed to their ranks.
  void address(Parcel piece, Table<Parcel>& parcels) const {
    while (piece.length > 0) {
      const std::uint64_t slot = piece.target / width();
      const std::uint64_t length = std::min(piece.length, (slot + 1) * width() - piece.target);
      parcels.push_back(
          {piece.source, piece.target, length, ranks.first + static_cast<std::int64_t>(slot)});
      piece = {piece.source + length, piece.target + length, piece.length - length, 0};
    }
  }
};

Table<Parcel> swap_notes(Context& context, Channel channel, Table<Parcel> notes,
                         std::uint64_t expected) {
  Table<Parcel> heard(context.meter());
  deliver(context, notes,
          {channel, {}, expected, [&](const Parcel& note) { heard.push_back(note); }});
  return heard;
}

// Where ranks ask for different numbers, no rank can work out who owns a position, and a table of
// all owners would grow with the ranks. So each slot's rank keeps the directory of its slot:
// owners send it their claims, and it answers the senders' questions. Everyone knows how many
// items each step concerns, which is how they know that it is over.
Table<Parcel> ask_directory(Context& context, const Level& level, Table<Parcel> questions,
                            std::uint64_t wanted) {
  const Slots slots{level.ranks, level.end.total};
  const std::uint64_t my_slot = slots.width_of(context.transport.rank());

  Table<Parcel> claims(context.meter());
  slots.address({0, level.my_position, wanted, 0}, claims);
  claims = swap_notes(context, Channel::claims, std::move(claims), my_slot);
  std::sort(claims.begin(), claims.end(),
            [](const Parcel& a, const Parcel& b) { return a.target < b.target; });

  // An answer's `source` names the owner, and its `target` is an offset in the owner's array.
  Table<Parcel> answers(context.meter());
  const auto answer = [&](const Parcel& question) {
    const std::uint64_t end = question.target + question.length;
    auto claim = std::partition_point(claims.begin(), claims.end(), [&](const Parcel& each) {
      return each.target + each.length <= question.target;
    });
    for (; claim != claims.end() && claim->target < end; ++claim) {
      const std::uint64_t begin = std::max(claim->target, question.target);
      const std::uint64_t length = std::min(claim->target + claim->length, end) - begin;
      answers.push_back({static_cast<std::uint64_t>(claim->peer),
                         claim->source + (begin - claim->target), length, question.peer});
    }
  };
  deliver(context, questions, {Channel::questions, {}, my_slot, answer});

  Table<Parcel> parcels = swap_notes(context, Channel::answers, std::move(answers), level.end.mine);
  std::sort(parcels.begin(), parcels.end(), [](const Parcel& a, const Parcel& b) {
    return std::pair(a.source, a.target) < std::pair(b.source, b.target);
  });
  return parcels;
}

// Turns answers, in order, into parcels. Those that a slot's edge cut apart are joined again.
void read_answers(Table<Parcel>& answers) {
  std::size_t kept = 0;
  std::uint64_t source = 0;
  for (const Parcel answer : answers) {
    const auto owner = static_cast<std::int64_t>(answer.source);
    if (kept > 0 && answers[kept - 1].peer == owner) {
      answers[kept - 1].length += answer.length;
    } else {
      answers[kept++] = {source, answer.target, answer.length, owner};
    }
    source += answer.length;
  }
  answers.resize(kept);
}

}  // namespace

Table<Parcel> lay_out(Context& context, const Level& level, std::span<const Cut> cuts,
                      std::uint64_t wanted) {
  const Slots slots{level.ranks, level.end.total};
  const bool single_ranks = level.parts() == static_cast<std::size_t>(level.ranks.size());
  Table<Parcel> parcels(context.meter());
  for (std::size_t part = 0; part < level.parts(); ++part) {
    const Cut& begin = cuts[part];
    const Cut& end = cuts[part + 1];
    const std::uint64_t length = end.mine - begin.mine;
    const std::uint64_t offset = end.lower - begin.lower;
    if (!single_ranks) {
      slots.address({begin.mine, level.first_position[part] + offset, length, 0}, parcels);
    } else if (length > 0) {
      parcels.push_back({begin.mine, offset, length, level.first_rank[part]});
    }
  }
  if (single_ranks) return parcels;
  if (level.even) {
    for (Parcel& parcel : parcels) parcel.target %= slots.width();
    return parcels;
  }
  parcels = ask_directory(context, level, std::move(parcels), wanted);
  read_answers(parcels);
  return parcels;
}

}  // namespace tidesort
