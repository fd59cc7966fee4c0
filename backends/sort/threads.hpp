// Local work on several threads.
#pragma once

#include <cstddef>
#include <functional>

#include "sort/items.hpp"

namespace tidesort {

// Runs task(0) to task(tasks - 1), in any order, on up to `threads` threads, of which the caller's
// is one. Tasks must not throw.
void run_tasks(std::size_t threads, std::size_t tasks,
               const std::function<void(std::size_t)>& task);

// `count` items, cut into one even share for each thread that is worth starting.
class Shares {
 public:
  Shares(int threads, std::size_t count, std::size_t item_bytes);

  [[nodiscard]] std::size_t size() const { return shares_; }
  [[nodiscard]] std::size_t start(std::size_t share) const { return count_ * share / shares_; }

  // Calls body(share, begin, end) for each, in parallel.
  template <class Body>
  void each(Body body) const {
    run_tasks(shares_, shares_,
              [&](std::size_t share) { body(share, start(share), start(share + 1)); });
  }

 private:
  std::size_t count_;
  std::size_t shares_;
};

// The two must not overlap.
void copy_items(Items items, std::byte* to, int threads);

}  // namespace tidesort
