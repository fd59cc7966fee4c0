// A fold over OpenSHMEM, as a binomial tree with a barrier in each round.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "verify/fold.hpp"

namespace tidesort {

inline void shmem_fold(std::span<std::byte> value, const Append& append) {
  const int rank = shmem_my_pe();
  const int size = shmem_n_pes();
  auto* shared = static_cast<std::byte*>(shmem_malloc(value.size()));
  if (shared == nullptr) throw std::runtime_error("the symmetric heap is full");
  const auto publish = [&] { std::copy(value.begin(), value.end(), shared); };
  std::vector<std::byte> higher(value.size());
  publish();
  std::int64_t distance = 1;
  for (; distance < size; distance *= 2) {
    shmem_barrier_all();
    if (rank % (2 * distance) != 0 || rank + distance >= size) continue;
    shmem_getmem(higher.data(), shared, value.size(), static_cast<int>(rank + distance));
    append(value, higher);
    publish();
  }
  while ((distance /= 2) > 0) {
    shmem_barrier_all();
    if (rank % (2 * distance) != distance) continue;
    shmem_getmem(value.data(), shared, value.size(), static_cast<int>(rank - distance));
    publish();
  }
  shmem_barrier_all();
  shmem_free(shared);
}

}  // namespace tidesort
