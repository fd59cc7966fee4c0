#include "sort/scratch.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <exception>
#include <new>

#include "tuning.hpp"

namespace tidesort {
namespace {

using tuning::kCacheLine;
using tuning::kHugePage;

std::size_t gap_to(std::size_t alignment, const void* address) {
  return (alignment - reinterpret_cast<std::uintptr_t>(address) % alignment) % alignment;
}

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

void* allocate_from_system(std::size_t bytes, [[maybe_unused]] void* context) {
  if (bytes < kHugePage) return ::operator new(bytes, std::nothrow);
  const std::size_t length = whole_pages(bytes);
  void* mapped =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t gap = gap_to(kHugePage, mapped);
  std::byte* block = static_cast<std::byte*>(mapped) + gap;
  if (gap > 0) munmap(mapped, gap);
  munmap(block + length, kHugePage - gap);
#ifdef MADV_HUGEPAGE
  madvise(block, length, MADV_HUGEPAGE);
  // A huge page is resident as a whole, so the last one would exceed a limit that the block meets.
  if (static_cast<const Context*>(context)->max_scratch > 0) {
    madvise(block + length - kHugePage, kHugePage, MADV_NOHUGEPAGE);
  }
#endif
  return block;
}

void release_to_system(void* block, std::size_t bytes, void* /*arg*/) {
  if (bytes < kHugePage) {
    ::operator delete(block);
  } else {
    munmap(block, whole_pages(bytes));
  }
}

tidesort_allocator allocator_of(Context& context) {
  if (const tidesort_allocator* heap = context.transport.symmetric_heap()) return *heap;
  if (context.options.allocator.allocate != nullptr) return context.options.allocator;
  return {allocate_from_system, release_to_system, &context};
}

}  // namespace

Scratch::Scratch(Context& context, std::size_t bytes)
    : meter_(*context.meter()),
      allocator_(allocator_of(context)),
      bytes_(bytes > 0 ? bytes + kCacheLine : 0),
      collective_(context.transport.symmetric_heap() != nullptr),
      exceptions_(std::uncaught_exceptions()) {
  if (bytes_ > 0) block_ = allocator_.allocate(bytes_, allocator_.arg);
  if (block_ != nullptr) meter_.add(bytes_);
}

Scratch::~Scratch() {
  if (block_ == nullptr) return;
  // The other ranks would never join a collective release that an exception caused on this one.
  if (collective_ && std::uncaught_exceptions() > exceptions_) return;
  if (allocator_.release != nullptr) allocator_.release(block_, bytes_, allocator_.arg);
  meter_.remove(bytes_);
}

std::byte* Scratch::data() const {
  return static_cast<std::byte*>(block_) + gap_to(kCacheLine, block_);
}

}  // namespace tidesort
