// A fold over OpenSHMEM, as a binomial tree with a barrier at each step.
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
  std::int64_t step = 1;
  for (; step < size; step *= 2) {
    shmem_barrier_all();
    if (rank % (2 * step) != 0 || rank + step >= size) continue;
    shmem_getmem(higher.data(), shared, value.size(), static_cast<int>(rank + step));
    append(value, higher);
    publish();
  }
  while ((step /= 2) > 0) {
    shmem_barrier_all();
    if (rank % (2 * step) != step) continue;
    shmem_getmem(value.data(), shared, value.size(), static_cast<int>(rank - step));
    publish();
  }
  shmem_barrier_all();
  shmem_free(shared);
}

}  // namespace tidesort
