// Reductions and scans over a contiguous range of ranks, with no communicator.
//
// The middle rank of a range is its root, and each half is a subtree:       3
// so a rank talks to at most three others, holds no table of ranks,       1   5
// and values combine in rank order.                                      0 2 4 6
//
// Where the range spans nodes of one size, the nodes form such a tree, and so a NIC sends one
// message up it. A node's first rank is the parent of the lower nodes and of the node's last rank,
// which is the parent of the ranks between the two and of the higher nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "transport/transport.hpp"

namespace tidesort {

struct Range {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
};

template <class T>
struct Scan {
  std::span<const T> before;  // Combined over the lower ranks.
  std::span<const T> total;
};

inline constexpr auto kGreater = [](auto a, auto b) { return std::max(a, b); };

// Its calls are collective over the range. `combine(lower, higher)` must be associative, with T{}
// as its identity.
class Tree {
 public:
  Tree(Transport& transport, Range range);
  static Tree of_all(Transport& transport) { return {transport, {0, transport.size()}}; }

  // A tree over all ranks, in which values combine from the highest rank to the lowest.
  static Tree reversed(Transport& transport);

  // `work` must be at least as long as `values`.
  template <class T, class Combine>
  void allreduce(std::span<T> values, std::span<T> work, Combine combine) {
    work = work.first(values.size());
    if (receive(right_, work)) merge<T>(values, work, values, combine);
    if (receive(left_, work)) merge<T>(work, values, values, combine);
    send(parent_, values);
    receive(parent_, values);
    send(left_, values);
    send(right_, values);
  }

  // An exclusive scan that also gives the total. `work` must be three times as long as `values`,
  // and the result points into it.
  template <class T, class Combine>
  Scan<T> scan(std::span<T> values, std::span<T> work, Combine combine) {
    const std::size_t n = values.size();
    const std::span<T> downward = work.first(2 * n);  // What precedes a subtree, then the total.
    const std::span<T> prefix = work.first(n);
    const std::span<T> total = work.subspan(n, n);
    const std::span<T> lower = work.subspan(2 * n, n);
    const bool has_higher = receive(right_, prefix);
    if (!receive(left_, lower)) std::fill(lower.begin(), lower.end(), T{});
    merge<T>(lower, values, total, combine);
    if (has_higher) merge<T>(total, prefix, total, combine);
    send(parent_, total);
    if (!receive(parent_, downward)) std::fill(prefix.begin(), prefix.end(), T{});
    send(left_, downward);
    merge<T>(prefix, lower, lower, combine);
    merge<T>(lower, values, prefix, combine);
    send(right_, downward);
    return {lower, total};
  }

  // The same two calls for a single value. The scan gives what lies before, and then the total.
  template <class T, class Combine>
  T allreduce(T value, Combine combine) {
    T work{};
    allreduce<T>({&value, 1}, {&work, 1}, combine);
    return value;
  }
  template <class T, class Combine>
  std::pair<T, T> scan(T value, Combine combine) {
    std::array<T, 3> work{};
    const Scan<T> sums = scan<T>({&value, 1}, work, combine);
    return {sums.before[0], sums.total[0]};
  }

 private:
  static constexpr int kNobody = -1;

  explicit Tree(Transport& transport) : transport_(transport) {}

  void link_ranks(Range range);
  void link_nodes(Range range);

  template <class T, class Combine>
  static void merge(std::span<T> lower, std::span<T> higher, std::span<T> out, Combine combine) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::transform(lower.begin(), lower.end(), higher.begin(), out.begin(), combine);
  }

  template <class T>
  void send(int peer, std::span<T> values) {
    if (peer != kNobody) transport_.send(peer, std::as_bytes(values));
  }

  template <class T>
  bool receive(int peer, std::span<T> values) {
    if (peer != kNobody) transport_.receive(peer, std::as_writable_bytes(values));
    return peer != kNobody;
  }

  Transport& transport_;
  int parent_ = kNobody;
  // The left subtree is the deeper one, so it is heard last and served first.
  int left_ = kNobody;
  int right_ = kNobody;
};

}  // namespace tidesort
