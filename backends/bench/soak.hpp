// A soak sorts new data again and again for one interval, and goes on after a wrong result.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "bench/measure.hpp"

namespace tidesort::bench {

// What the intervals of one launch share.
class Soaker {
 public:
  // Runs and verifies one checked sort. Returns its seconds, or throws Failure.
  using Sort = std::function<double(std::uint64_t seed)>;

  // Collective. Runs the point's interval into `result`. Throws any Failure but a wrong sort's.
  void run(const World& world, const Point& point, const Sort& sort, Measurement& result);

  // Gets the result so far, after each of an interval's first few wrong sorts.
  std::function<void(const Measurement&)> on_wrong;

 private:
  std::string hosts_;
  double ahead_ = 0;  // The seconds by which the intervals so far ran over.
};

}  // namespace tidesort::bench
