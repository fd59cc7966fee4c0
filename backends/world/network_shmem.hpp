// The probes' operations over OpenSHMEM 1.4.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <exception>
#include <string>

#include "transport/shmem.hpp"
#include "world/network.hpp"
#include "world/world.hpp"

namespace tidesort {

class ShmemNetwork final : public Network {
 public:
  explicit ShmemNetwork(std::size_t bytes)
      : bytes_(bytes),
        base_(static_cast<std::byte*>(symmetric_block(4096, bytes))),
        sync_(static_cast<long*>(shmem_malloc(SHMEM_ALLTOALL_SYNC_SIZE * sizeof(long)))) {
    if ((bytes > 0 && base_ == nullptr) || sync_ == nullptr) {
      // The heap is symmetric, so every rank comes here.
      shmem_free(sync_);
      shmem_free(base_);
      throw Failure{"skipped", "the symmetric heap has no room for " + std::to_string(bytes) +
                                   " bytes. Raise SHMEM_SYMMETRIC_SIZE"};
    }
    std::fill_n(sync_, SHMEM_ALLTOALL_SYNC_SIZE, SHMEM_SYNC_VALUE);
    shmem_barrier_all();
  }
  ~ShmemNetwork() override {
    if (std::uncaught_exceptions() > 0) return;
    shmem_free(sync_);
    shmem_free(base_);
  }

  [[nodiscard]] std::span<std::byte> window() const override { return {base_, bytes_}; }

  void put(std::span<const std::byte> from, Remote to) override {
    shmem_putmem_nbi(base_ + to.offset, from.data(), from.size(), to.rank);
  }
  void get(std::span<std::byte> to, Remote from) override {
    shmem_getmem_nbi(to.data(), base_ + from.offset, to.size(), from.rank);
  }
  // OpenSHMEM's strided calls move single elements, so this takes one call per word of a block.
  void put_strided(const std::byte* from, Remote to, Strides strides) override {
    const auto words = static_cast<std::ptrdiff_t>(strides.stride / 8);
    for (std::size_t at = 0; at < strides.bytes; at += 8) {
      shmem_iput64(base_ + to.offset + at, from + at, words, words, strides.count, to.rank);
    }
  }
  void get_strided(std::byte* to, Remote from, Strides strides) override {
    const auto words = static_cast<std::ptrdiff_t>(strides.stride / 8);
    for (std::size_t at = 0; at < strides.bytes; at += 8) {
      shmem_iget64(to + at, base_ + from.offset + at, words, words, strides.count, from.rank);
    }
  }
  void complete(int /*rank*/) override { shmem_quiet(); }
  void complete_all() override { shmem_quiet(); }

  std::uint64_t fetch_and_increment(Remote counter) override {
    return shmem_ulong_atomic_fetch_inc(reinterpret_cast<unsigned long*>(base_ + counter.offset),
                                        counter.rank);
  }
  void synchronise() override { shmem_barrier_all(); }
  void alltoall(std::size_t bytes) override {
    shmem_alltoall64(base_, base_ + bytes_ / 2, bytes / 8, 0, 0, shmem_n_pes(), sync_);
  }

 private:
  std::size_t bytes_;
  std::byte* base_;
  long* sync_;
};

}  // namespace tidesort
