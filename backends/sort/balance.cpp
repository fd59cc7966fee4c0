#include "sort/balance.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "sort/tree.hpp"

namespace tidesort {

Share share_by_speed(Transport& transport, std::uint64_t count, double seconds) {
  // Speeds are integers (items per second), so that two neighbouring ranks compute exactly the same
  // boundary between their shares.
  enum : std::uint8_t { kItems, kSpeed, kTimed, kSums };
  const bool timed = count > 0 && seconds > 0;
  const double speed = timed ? std::clamp(static_cast<double>(count) / seconds, 1.0, 1e12) : 0;
  std::array<std::uint64_t, kSums> mine{count, static_cast<std::uint64_t>(speed), timed ? 1U : 0U};
  std::array<std::uint64_t, 3 * kSums> work{};
  const Scan<std::uint64_t> sums =
      Tree::of_all(transport).scan<std::uint64_t>(mine, work, std::plus<>{});

  const std::uint64_t usual = sums.total[kTimed] > 0 ? sums.total[kSpeed] / sums.total[kTimed] : 1;
  const auto weight = [&](std::span<const std::uint64_t> sum, std::uint64_t ranks) {
    return sum[kSpeed] + (ranks - sum[kTimed]) * usual;
  };
  const auto edge = [&](std::uint64_t below) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(sums.total[kItems]) * below /
                                      weight(sums.total, transport.size()));
  };
  const std::uint64_t below = weight(sums.before, transport.rank());
  return {edge(below), edge(below + weight(mine, 1)) - edge(below)};
}

}  // namespace tidesort
