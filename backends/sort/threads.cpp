#include "sort/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "sort/tuning.hpp"

namespace tidesort {

void run_tasks(std::size_t threads, std::size_t tasks,
               const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < tasks; index = next++) task(index);
  };
  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < std::min(threads, tasks)) others.emplace_back(work);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start share the tasks.
  }
  work();
  for (std::thread& other : others) other.join();
}

Shares::Shares(int threads, std::size_t count, std::size_t item_bytes)
    : count_(count),
      shares_(std::clamp<std::size_t>(count * item_bytes / tuning::kBytesPerThread, 1, threads)) {}

void copy_items(Items items, std::byte* to, int threads) {
  Shares(threads, items.count, items.size).each([&](auto, std::size_t begin, std::size_t end) {
    std::copy(items[begin], items[end], to + begin * items.size);
  });
}

}  // namespace tidesort
