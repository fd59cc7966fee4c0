// A checked sort says where its data changed. A checksum is a sum over items, so it is conserved:
//
//   a piece         has the same checksum at both ends, or else that transfer changed it;
//   a rank's items  have that of its input, less what it sent, plus what it received, or else they
//                   changed in its memory.
//
// Both use the bytes that a rank really sent and received, so a rank that passes bad data on, as a
// forwarder or between levels, fails neither check. After each level's exchange all ranks agree,
// and stop if a check has failed, since a spoiled key could crash the rest of the sort.
//
// The checks assume three things of the sort: that pieces hold whole items, that all ranks end
// `Phase::exchange` together, and that after an exchange of items, a rank's are all in its output
// or in `Context::kept`.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/wrapper.hpp"
#include "verify/verifier.hpp"
#include "world/world.hpp"

namespace tidesort::bench {

// It serves one sort, whose input must be ready.
class CheckedTransport final : public TransportWrapper {
 public:
  CheckedTransport(Transport& inner, const World& world, const SortArgs& args, std::uint64_t seed);

  // Both are collective, and throw Failure if a check failed on any rank. `watch` runs the sort,
  // whose context has this transport. `conclude` follows the verifier, and explains a wrong output.
  SortResult watch(Context& context, const std::function<SortResult()>& sort);
  void conclude(const RankOutput& output, const VerifyResult& verified);

  void send(int peer, std::span<const std::byte> message) override;
  void receive(int peer, std::span<std::byte> message) override;
  void exchange(const Exchange& exchange) override;
  [[nodiscard]] const tidesort_allocator* symmetric_heap() const override;

 private:
  // A check can fail as a result of one before it in this list, so only the first counts. A spoiled
  // header misplaces items, and a piece is summed after it has left, when memory may have changed.
  enum class Check : std::uint8_t { control, memory, payload, none };

  [[nodiscard]] std::uint64_t sum_of(const std::byte* items, std::size_t bytes) const;
  [[nodiscard]] std::uint64_t sum_after_exchange(const Kept& kept) const;
  void note(Check check, Place place);
  void stop_at_mismatch(const std::string& reason = {});

  const World& world_;
  Items output_;
  std::uint64_t seed_;
  ThreadPool* pool_ = nullptr;
  std::uint64_t held_;      // The checksum that this rank's items must have.
  bool exchanged_ = false;  // Whether items have moved since `held_` was last checked.
  Check failed_ = Check::none;
  std::vector<Place> places_;
  std::vector<std::byte> copies_;
  // A sort that is stopped leaves its symmetric block behind, since freeing one is collective.
  tidesort_allocator heap_;
  void* block_ = nullptr;
};

}  // namespace tidesort::bench
