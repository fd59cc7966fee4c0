// A whole distributed input, which every rank generates identically, and its one right output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace tidesort::test {

World& world();

using Bytes = std::vector<std::byte>;
using Counts = std::vector<std::size_t>;

struct Problem {
  std::size_t item_bytes = 8;
  tidesort_key key{};
  Counts in_count;
  Counts out_count;  // If empty, the sort is in place and each rank keeps its count.
  Bytes items;
  tidesort_options options{};

  // Fills the items that `in_count` calls for with random bytes. `write(index, item)` may set keys.
  void fill(std::uint64_t seed, const std::function<void(std::size_t, std::byte*)>& write = {});

  [[nodiscard]] Bytes my_input() const;
  // This rank's slice of the output of a serial stable sort.
  [[nodiscard]] Bytes my_output() const;
};

// One rank's sort of one problem, in any interface: (in, count, out, out_count).
using Sorting = std::function<void(std::byte*, std::size_t, std::byte*, std::size_t)>;

// Collective. Sorts misaligned arrays between guard zones, and compares the output byte for byte.
void expect_sorts(const Problem& problem, const Sorting& sorting, std::size_t misalignment = 1);
// The same for one backend, and for each.
void expect_backend_sorts(const Problem& problem, const Backend& backend);
void expect_all_sort(const Problem& problem);
// The same with `my_output` at hand, for a problem that is sorted several times.
void expect_backend_gives(const Problem& problem, const Backend& backend, const Bytes& right);

// The tuned sort over this world's transport.
const Backend& tuned();

inline Counts each_rank(std::size_t count) {
  Counts counts(world().size(), count);
  return counts;
}

template <class T>
void store(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

// The inputs that broke other sorts, at this world's size. Keys are fields.
std::vector<std::pair<std::string, Problem>> hard_cases();

}  // namespace tidesort::test
