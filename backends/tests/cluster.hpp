// The world's transport, made to look like a cluster, with a record of what passes through it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sort/sort.hpp"
#include "tests/allocation.hpp"
#include "tests/problem.hpp"

namespace tidesort::test {

inline std::uint64_t greatest_of_ranks(std::uint64_t mine) {
  fold_value(world().fold, mine, [](auto& lower, auto higher) { lower = std::max(lower, higher); });
  return mine;
}

inline std::uint64_t sum_of_ranks(std::uint64_t mine) {
  fold_value(world().fold, mine, [](auto& lower, auto higher) { lower += higher; });
  return mine;
}

class Cluster final : public Transport {
 public:
  // `node_of(rank)` places each rank.
  template <class NodeOf>
  explicit Cluster(NodeOf node_of, std::int64_t combine = TIDESORT_COMBINE_AUTO)
      : Transport(world().rank(), world().size()), real_(*world().transport) {
    for (int each = 0; each < size(); ++each) nodes_.push_back(node_of(each));
    host = nodes_[rank()];
    network.combine = combine;
  }

  [[nodiscard]] double now() const override { return real_.now(); }
  void send(int peer, std::span<const std::byte> message) override {
    sent_off_node += nodes_[peer] != host ? 1 : 0;
    real_.send(peer, message);
  }
  void receive(int peer, std::span<std::byte> message) override { real_.receive(peer, message); }
  void reserve(const ExchangeLimits& limits) override { real_.reserve(limits); }
  [[nodiscard]] const tidesort_allocator* symmetric_heap() const override {
    return real_.symmetric_heap();
  }
  [[nodiscard]] std::byte* symmetric_buffer() const override { return real_.symmetric_buffer(); }

  void exchange(const Exchange& exchange) override {
    if (exchange.has_payload()) count_repeats(exchange.pieces);
    std::uint64_t bundles = 0;
    Exchange watched = exchange;
    watched.on_header = [&](const Piece& piece) {
      const bool ends_bundle = piece.following == 0;
      bundles += ends_bundle ? 1 : 0;
      if (ends_bundle && exchange.has_payload() && nodes_[piece.peer] != host) ++bundles_from_afar;
      exchange.on_header(piece);
    };
    real_.exchange(watched);
    std::uint64_t& most = most_bundles.at(static_cast<std::size_t>(exchange.channel));
    most = std::max(most, bundles);
  }

  // Collective. Checks the output, and that no rank allocates once the first phase has ended.
  void expect_sorted(const Problem& problem) {
    expect_sorts(problem, [&](auto* in, auto count, auto* out, auto out_count) {
      Context context(*this, problem.options);
      std::uint64_t made = 0;
      context.on_phase_end = [&](const PhaseEnd&) { made = made > 0 ? made : allocations(); };
      context.on_layout = on_layout;
      const SortResult result =
          sort(context, {{in, count, problem.item_bytes}, out, out_count, Key(&problem.key)});
      EXPECT_EQ(allocations() - made, 0);
      EXPECT_EQ(result.message, "");
    });
  }

  std::uint64_t sent_off_node = 0;      // The messages of trees that left this rank's node.
  std::uint64_t bundles_from_afar = 0;  // The bundles of items that came from other nodes.
  // For each channel, the most that came in one exchange, which is the most that could wait at
  // once.
  std::array<std::uint64_t, static_cast<std::size_t>(Channel::acks)> most_bundles{};
  // The pieces with payloads that went to a rank that had had one in the same exchange, and those
  // of them that did not follow it at once, and so could not share its bundle.
  std::uint64_t repeats = 0;
  std::uint64_t scattered_repeats = 0;
  // With a hook, even items that are in order pass through the levels.
  decltype(Context::on_layout) on_layout = [](auto&&...) {};

 private:
  void count_repeats(std::span<const Piece> pieces) {
    for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
      const auto same_peer = [&](const Piece& other) { return other.peer == piece->peer; };
      if (std::none_of(pieces.begin(), piece, same_peer)) continue;
      ++repeats;
      if (!same_peer(piece[-1])) ++scattered_repeats;
    }
  }

  Transport& real_;
  std::vector<std::uint64_t> nodes_;
};

}  // namespace tidesort::test
