#include "tests/problem.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "verify/key_order.hpp"

namespace tidesort::test {
namespace {

std::size_t before_me(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.begin() + world().rank(), std::size_t{0});
}

class Guarded {
 public:
  Guarded(const Bytes& content, std::size_t misalignment)
      : guard_(64 + misalignment), bytes_(content.size() + 2 * guard_, kPaint) {
    std::copy(content.begin(), content.end(), data());
  }

  std::byte* data() { return &bytes_[guard_]; }

  [[nodiscard]] bool holds(const Bytes& content) const {
    return bytes_ == Guarded(content, guard_ - 64).bytes_;
  }

 private:
  static constexpr std::byte kPaint{0xa5};
  std::size_t guard_;
  Bytes bytes_;
};

template <class T>
Problem drawn_from(int type, std::vector<T> values, std::size_t item_bytes) {
  Problem problem{item_bytes, {type, 0, sizeof(T), 1, 0, nullptr, nullptr}, each_rank(300), {}, {}};
  std::mt19937_64 random(7);
  problem.fill(1, [&](auto, std::byte* item) { store(item, values[random() % values.size()]); });
  return problem;
}

Problem random_keys(std::size_t item_bytes, tidesort_key key, Counts in_count,
                    Counts out_count = {}) {
  Problem problem{item_bytes, key, std::move(in_count), std::move(out_count), {}};
  problem.fill(2);
  return problem;
}

}  // namespace

void Problem::fill(std::uint64_t seed, const std::function<void(std::size_t, std::byte*)>& write) {
  const std::size_t total = std::accumulate(in_count.begin(), in_count.end(), std::size_t{0});
  items.resize(total * item_bytes);
  std::mt19937_64 random(seed);
  for (std::size_t at = 0; at < items.size(); at += 8) {
    const std::uint64_t bits = random();
    std::memcpy(&items[at], &bits, std::min<std::size_t>(8, items.size() - at));
  }
  for (std::size_t index = 0; write && index < total; ++index) {
    write(index, &items[index * item_bytes]);
  }
}

Bytes Problem::my_input() const {
  const std::byte* first = items.data() + before_me(in_count) * item_bytes;
  return {first, first + in_count[world().rank()] * item_bytes};
}

Bytes Problem::my_output() const {
  const KeyOrder order(&key);
  std::vector<const std::byte*> sorted;
  for (std::size_t at = 0; at < items.size(); at += item_bytes) sorted.push_back(&items[at]);
  KeyBytes buffer;
  KeyBytes other_buffer;
  std::stable_sort(sorted.begin(), sorted.end(), [&](const std::byte* a, const std::byte* b) {
    return order.compare(order.read(a, buffer), order.read(b, other_buffer)) < 0;
  });
  const Counts& counts = out_count.empty() ? in_count : out_count;
  Bytes mine;
  for (const std::byte* item :
       std::span(sorted).subspan(before_me(counts), counts[world().rank()])) {
    mine.insert(mine.end(), item, item + item_bytes);
  }
  return mine;
}

namespace {

void expect_output(const Problem& problem, const Sorting& sorting, const Bytes& right,
                   std::size_t misalignment) {
  const int rank = world().rank();
  Guarded in(problem.my_input(), misalignment);
  Guarded separate(Bytes(problem.out_count.empty() ? 0 : right.size()), misalignment);
  Guarded& out = problem.out_count.empty() ? in : separate;
  sorting(in.data(), problem.in_count[rank], out.data(), right.size() / problem.item_bytes);
  EXPECT_TRUE(out.holds(right)) << "on rank " << rank;
}

}  // namespace

void expect_sorts(const Problem& problem, const Sorting& sorting, std::size_t misalignment) {
  expect_output(problem, sorting, problem.my_output(), misalignment);
}

void expect_backend_sorts(const Problem& problem, const Backend& backend) {
  expect_backend_gives(problem, backend, problem.my_output());
}

// Items that are in order skip the algorithm. They are sorted again with a hook that prevents that.
void expect_backend_gives(const Problem& problem, const Backend& backend, const Bytes& right) {
  decltype(Context::on_layout) hook;
  const auto sorting = [&](std::byte* in, std::size_t count, std::byte* out,
                           std::size_t out_count) {
    Context context(*world().transport, problem.options);
    context.on_layout = hook;
    const SortArgs args{{in, count, problem.item_bytes}, out, out_count, Key(&problem.key)};
    EXPECT_EQ(backend({context, args, in, nullptr}).message, "");
  };
  expect_output(problem, sorting, right, 1);
  bool in_order = problem.my_input() == right;
  fold_value(world().fold, in_order, [](bool& lower, bool higher) { lower = lower && higher; });
  hook = [](auto&&...) {};
  if (in_order) expect_output(problem, sorting, right, 1);
}

void expect_all_sort(const Problem& problem) {
  const Bytes right = problem.my_output();
  for (const auto& [name, backend] : world().backends) {
    SCOPED_TRACE(name);
    expect_backend_gives(problem, backend, right);
  }
}

const Backend& tuned() {
  return world().backends.at(world().backends.contains("mpi") ? "mpi" : "shmem");
}

std::vector<std::pair<std::string, Problem>> hard_cases() {
  using Int = std::numeric_limits<std::int64_t>;
  using Float = std::numeric_limits<float>;
  const std::size_t ranks = world().size();
  std::vector<std::pair<std::string, Problem>> cases{
      {"every rank empty", random_keys(8, {}, each_rank(0))},
      {"13 bytes, key at 5", random_keys(13, {0, 0, 8, 1, 5, nullptr, nullptr}, each_rank(500))},
      {"0 and 2^64 - 1", drawn_from<std::uint64_t>(TIDESORT_UNSIGNED, {0, ~0ULL}, 8)},
      {"0 and 2^64 - 1, records", drawn_from<std::uint64_t>(TIDESORT_UNSIGNED, {0, ~0ULL}, 16)},
      {"int64 ends", drawn_from<std::int64_t>(TIDESORT_SIGNED, {Int::min(), Int::max()}, 8)},
      {"int64 ends, records",
       drawn_from<std::int64_t>(TIDESORT_SIGNED, {Int::min(), Int::max()}, 24)},
      {"equal keys", drawn_from<std::uint64_t>(TIDESORT_UNSIGNED, {42}, 16)},
  };
  for (const std::size_t item_bytes : {4, 12}) {
    cases.emplace_back(
        "float32", drawn_from<float>(TIDESORT_FLOAT,
                                     {-2.5F, -1e-40F, -0.0F, 0.0F, 1, -Float::infinity(),
                                      Float::infinity(), Float::quiet_NaN(), -Float::quiet_NaN()},
                                     item_bytes));
  }
  for (const std::size_t ties : {std::size_t{3}, SIZE_MAX}) {
    Problem problem{16, {}, each_rank(300), each_rank(300), {}};
    problem.out_count.front() += 100;
    problem.out_count.back() -= 100;
    problem.fill(3, [&](std::size_t index, std::byte* item) { store(item, index / ties); });
    cases.emplace_back("sorted or equal keys, into other counts", problem);
  }
  Counts in_count(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank)
    in_count[rank] = rank % 3 == 1 ? 0 : rank % 5 + 2;
  Counts out_count = in_count;
  std::rotate(out_count.begin(), out_count.end() - 1, out_count.end());
  cases.emplace_back("empty ranks, in and out",
                     random_keys(40, {0, 0, 8, 2, 0, nullptr, nullptr}, in_count, out_count));
  for (std::size_t mix = 0; ranks == 4 && mix < 81; ++mix) {
    cases.emplace_back("0, 1 or 2 items: mix " + std::to_string(mix),
                       random_keys(16, {}, {mix % 3, mix / 3 % 3, mix / 9 % 3, mix / 27}));
  }
  return cases;
}

}  // namespace tidesort::test
