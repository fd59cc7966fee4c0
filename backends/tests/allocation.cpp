#include "tests/allocation.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace tidesort::test {
namespace {

std::atomic<std::uint64_t> allocations_made{0};
std::atomic<std::uint64_t> first_to_fail{0};
std::atomic<std::uint64_t> end_of_failures{0};

void* allocate_or_null(std::size_t bytes, std::align_val_t alignment = {}) noexcept {
  const std::uint64_t number = allocations_made++;
  if (number >= first_to_fail && number < end_of_failures) return nullptr;
  const std::size_t boundary =
      std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  void* block = nullptr;
  return posix_memalign(&block, boundary, std::max<std::size_t>(bytes, 1)) == 0 ? block : nullptr;
}

void* allocate_or_throw(std::size_t bytes, std::align_val_t alignment = {}) {
  void* block = allocate_or_null(bytes, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

std::uint64_t allocations() { return allocations_made; }

FailingAllocations::FailingAllocations(std::uint64_t skipped, std::uint64_t count)
    : first_(allocations() + skipped) {
  first_to_fail = first_;
  end_of_failures = first_ + count;
}

FailingAllocations::~FailingAllocations() { end_of_failures = 0; }

}  // namespace tidesort::test

// They are not inlined, or the compiler would warn that `free` does not match `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  return tidesort::test::allocate_or_throw(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return tidesort::test::allocate_or_throw(bytes, alignment);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return tidesort::test::allocate_or_null(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment,
                                     const std::nothrow_t& /*tag*/) noexcept {
  return tidesort::test::allocate_or_null(bytes, alignment);
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}
[[gnu::noinline]] void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/,
                                       std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
