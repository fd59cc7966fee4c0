#include "sort/exchange.hpp"

#include <algorithm>

#include "sort/thread_pool.hpp"

namespace tidesort {
namespace {

// Counts them in bytes, and splits those that are too long for a message, between two items.
void measure_in_bytes(Table<Parcel>& parcels, std::size_t item_bytes) {
  const std::uint64_t longest = tuning::kLongestMessage / item_bytes * item_bytes;
  for (Parcel& parcel : parcels) {
    parcel = {parcel.source * item_bytes, parcel.target * item_bytes, parcel.length * item_bytes,
              parcel.peer};
  }
  for (std::size_t index = 0; index < parcels.size(); ++index) {
    const Parcel whole = parcels[index];
    if (whole.length <= longest) continue;
    parcels[index].length = longest;
    parcels.push_back(
        {whole.source + longest, whole.target + longest, whole.length - longest, whole.peer});
  }
}

// Takes the parcel for this rank out, and aims the other at the end of its receiver's array.
Items keep_at_home(const Level& level, int rank, Table<Parcel>& parcels, Items sorted) {
  Items home = sorted.slice(0, 0);
  for (Parcel& parcel : parcels) {
    const std::size_t part = parcel.peer - level.ranks.first;
    parcel.target = level.first_position[part + 1] - level.first_position[part] - parcel.length;
    if (parcel.peer == rank) home = sorted.slice(parcel.source, parcel.source + parcel.length);
  }
  std::erase_if(parcels, [&](const Parcel& parcel) { return parcel.peer == rank; });
  return home;
}

}  // namespace

Runs exchange_items(Context& context, const Level& level, Table<Parcel> parcels,
                    const SortArgs& args, const std::byte* sorted) {
  const int rank = context.transport.rank();
  const std::size_t size = args.in.size;
  Runs runs{};
  std::size_t expected = args.output().bytes();
  if (level.last && level.ranks.size() == 2) {
    runs.at_home = keep_at_home(level, rank, parcels, {sorted, level.end.mine, size});
    runs.home_first = rank == level.ranks.first;
    expected -= runs.at_home->bytes();
  }
  measure_in_bytes(parcels, size);
  const auto note_run = [&](const Parcel& parcel) {
    if (runs.count < tuning::kMostRuns) runs.starts[runs.count] = parcel.target / size;
    ++runs.count;
  };
  deliver(context, parcels, {Channel::items, {}, expected, note_run, sorted, args.out});
  const std::size_t listed = std::min(runs.count, tuning::kMostRuns);
  std::sort(runs.starts.begin(), runs.starts.begin() + listed);
  runs.starts[listed] = args.out_count;
  return runs;
}

void deliver(Context& context, Table<Parcel>& parcels, Exchange exchange) {
  const int rank = context.transport.rank();
  const auto for_me = [&](const Parcel& parcel) { return parcel.peer == rank; };
  for (const Parcel& parcel : parcels) {
    if (!for_me(parcel)) continue;
    if (exchange.has_cargo()) {
      context.work(Work::copy, parcel.length, [&] {
        copy_items(context.crew, {exchange.from + parcel.source, parcel.length, 1},
                   exchange.to + parcel.target);
      });
    }
    exchange.expected -= parcel.length;
    exchange.announced(parcel);
  }
  std::erase_if(parcels, for_me);
  // Ranks start at different parcels, or all would call on the same receiver at once.
  if (!parcels.empty()) {
    const auto first = static_cast<std::ptrdiff_t>(rank % parcels.size());
    std::rotate(parcels.begin(), parcels.begin() + first, parcels.end());
  }
  exchange.parcels = parcels;
  context.transport.exchange(exchange);
}

}  // namespace tidesort
