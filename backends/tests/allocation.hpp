// The test programs replace operator new, so that a test can count allocations or make them fail.
#pragma once

#include <cstdint>

namespace tidesort::test {

// The calls to operator new so far, on all threads.
std::uint64_t allocations();

// While it exists, `count` allocations fail, once `skipped` more have succeeded.
class FailingAllocations {
 public:
  FailingAllocations(std::uint64_t skipped, std::uint64_t count);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();

  [[nodiscard]] bool any_failed() const { return allocations() > first_; }

 private:
  std::uint64_t first_;
};

}  // namespace tidesort::test
