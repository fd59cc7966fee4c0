#include "bench/soak.hpp"

#include <algorithm>
#include <string_view>

#include "bench/environment.hpp"
#include "sort/scramble.hpp"

namespace tidesort::bench {

// An interval cannot end in the middle of a sort, so what it runs over is taken off the next. The
// clock is the wall's even in a simulation, where a simulated minute could take days.
void Soaker::run(const World& world, const Point& point, const Sort& sort, Measurement& result) {
  const double start = steady_seconds();
  if (hosts_.empty()) hosts_ = list_hosts(world);
  Interval& interval = result.soaked.emplace(Interval{hosts_});
  const std::uint64_t first_seed = scramble(scramble(point.seed) + point.interval);
  while (interval.sorts == 0 || interval.seconds < point.soak_s - ahead_) {
    bool wrong = false;
    try {
      // 48 bits, so that any JSON reader keeps a seed exact.
      interval.sort_seconds.push_back(sort(scramble(first_seed + interval.sorts) >> 16));
    } catch (const Failure& failure) {
      if (std::string_view(failure.status) != "wrong") throw;
      result.add(failure);
      wrong = true;
    }
    ++interval.sorts;
    interval.seconds = steady_seconds() - start;
    fold_value(world.fold, interval.seconds, [](double& /*rank_0s*/, double /*higher*/) {});
    if (wrong && interval.wrong_sorts() <= Measurement::kEventsInFull) on_wrong(result);
  }
  ahead_ += interval.seconds - point.soak_s;
}

}  // namespace tidesort::bench
