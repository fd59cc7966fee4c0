// Counts the memory that a sort holds beyond the caller's arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <utility>
#include <vector>

namespace tidesort {

// It is not thread-safe, so parallel work allocates before it starts.
class Meter final : public std::pmr::memory_resource {
 public:
  void add(std::size_t bytes) { peak_ = std::max(peak_, held_ += bytes); }
  void remove(std::size_t bytes) { held_ -= bytes; }
  void restart() { peak_ = held_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

  // More than any rank has, and still safe to add to.
  static constexpr std::size_t kUnobtainable = std::size_t{1} << 60;

  // The most that `rehearse` holds at once, which does not count toward the peak. It frees what it
  // allocates, and returns whether it got it all. If not, the result is kUnobtainable.
  template <class Rehearse>
  std::size_t measure(Rehearse rehearse) {
    const std::size_t before = std::exchange(peak_, held_);
    const bool obtained = rehearse();
    const std::size_t bytes = std::exchange(peak_, before) - held_;
    return obtained ? bytes : kUnobtainable;
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    add(bytes);
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    remove(bytes);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::size_t held_ = 0;
  std::size_t peak_ = 0;
};

// A vector whose memory a Meter counts.
template <class T>
using Table = std::pmr::vector<T>;

// Frees the table's memory, and then reserves room for `count` entries.
template <class T>
void reserve_anew(Table<T>& table, std::size_t count) {
  Table<T>(table.get_allocator()).swap(table);
  table.reserve(count);
}

}  // namespace tidesort
