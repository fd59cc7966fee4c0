// The one large block that a sort holds.
#pragma once

#include <cstddef>

#include "sort/context.hpp"

namespace tidesort {

// The block comes from the transport's symmetric heap if there is one, and construction is then
// collective. Otherwise it comes from the caller's allocator, or by default from the system.
class Scratch {
 public:
  Scratch(Context& context, std::size_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] bool refused() const { return bytes_ > 0 && block_ == nullptr; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Aligned to a cache line.
  [[nodiscard]] std::byte* data() const;

 private:
  Meter& meter_;
  tidesort_allocator allocator_;
  std::size_t bytes_;
  bool collective_;
  int exceptions_;  // Those in flight when the block was allocated.
  void* block_ = nullptr;
};

}  // namespace tidesort
