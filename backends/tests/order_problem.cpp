#include "tests/order_problem.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "sort/scramble.hpp"

namespace tidesort::test {
namespace {

using Random = std::mt19937_64;

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return std::data(choices)[random() % choices.size()];
}

tidesort_field random_field(Random& random, std::size_t offset) {
  const int type = static_cast<int>(random() % 5);
  const std::size_t bytes = type == TIDESORT_SIGNED  ? one_of<std::size_t>(random, {1, 2, 4, 8})
                            : type == TIDESORT_FLOAT ? one_of<std::size_t>(random, {4, 8})
                            : type == TIDESORT_TIME
                                ? 8
                                : one_of<std::size_t>(random, {1, 2, 3, 4, 8, 8, 13, 40});
  return {sizeof(tidesort_field),
          type,
          random() % 4 == 0 ? 1 : 0,
          bytes,
          static_cast<std::int64_t>(random() % 2),
          offset,
          nullptr,
          0};
}

// The same `choice` gives the same value. The first few are the special ones.
void write_value(const tidesort_field& field, std::uint64_t choice, std::byte* to) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::array reals{0.0, -0.0, std::nan(""), -std::nan(""), kInfinity, -kInfinity};
  for (std::size_t at = 0; at < field.bytes; ++at) {
    const std::uint64_t bits = scramble(choice * 64 + at);
    to[at] = static_cast<std::byte>(choice < 2        ? 0
                                    : choice < 4      ? 0xff
                                    : field.bytes > 8 ? bits % 2 * 0x90
                                                      : bits);
  }
  if (choice < 4 && choice % 2 == 1) to[field.bytes - 1] ^= std::byte{0x80};
  if (field.type == TIDESORT_FLOAT && choice < reals.size()) {
    field.bytes == 4 ? store(to, static_cast<float>(reals[choice])) : store(to, reals[choice]);
  }
  if (field.big_endian != 0) std::reverse(to, to + field.bytes);
}

// A value, in a form that compares with the language's own operators.
struct Value {
  bool missing = false;
  long double number = 0;
  Bytes digits;
};

Value value_of(const tidesort_field& field, const std::byte* record) {
  Bytes bytes(record + field.offset, record + field.offset + field.bytes);
  if (field.type == TIDESORT_BYTES) return {false, 0, bytes};
  if (field.big_endian != 0) std::ranges::reverse(bytes);
  if (field.type == TIDESORT_UNSIGNED) return {false, 0, {bytes.rbegin(), bytes.rend()}};
  if (field.type == TIDESORT_FLOAT) {
    const double real = field.bytes == 4 ? load<float>(bytes.data()) : load<double>(bytes.data());
    return {std::isnan(real), std::isnan(real) ? 0 : real, {}};
  }
  bytes.resize(8, bytes.back() >= std::byte{0x80} ? std::byte{0xff} : std::byte{0});
  const auto integer = load<std::int64_t>(bytes.data());
  return {
      field.type == TIDESORT_TIME && integer == INT64_MIN, static_cast<long double>(integer), {}};
}

Counts random_counts(Random& random, std::size_t total) {
  Counts counts(world().size());
  const std::uint64_t shape = random() % 3;
  for (std::size_t& count : counts) {
    count = shape == 0          ? total / counts.size()
            : random() % 3 == 0 ? 0
                                : random() % ((shape == 1 ? total / counts.size() : 3) + 1);
    count = std::min(count, total - std::accumulate(counts.data(), &count, std::size_t{0}));
  }
  counts[random() % counts.size()] += total - std::reduce(counts.begin(), counts.end());
  return counts;
}

std::size_t sum_before(const Counts& counts, int rank) {
  return std::reduce(counts.begin(), counts.begin() + rank);
}

}  // namespace

OrderProblem OrderProblem::random(std::uint64_t seed, std::size_t most) {
  Random random(seed);
  OrderProblem problem;
  const std::size_t total = random() % (most + 1) * world().size();
  problem.in_count = random_counts(random, total);
  problem.given = random_counts(random, total);
  problem.rule = static_cast<int>(random() % 3);
  problem.together = random() % 2 == 0;
  problem.levels = static_cast<int>(random() % 4);
  for (std::size_t left = 1 + random() % 3; left > 0; --left) {
    const std::size_t offset = problem.record_bytes + random() % 2;
    problem.fields.push_back(random_field(random, offset));
    problem.record_bytes = offset + problem.fields.back().bytes;
  }
  problem.records.resize(total * problem.record_bytes);
  for (std::byte& byte : problem.records) byte = static_cast<std::byte>(random());
  for (const tidesort_field& field : problem.fields) {
    const auto values = one_of<std::uint64_t>(random, {1, 3, 9, 9, 200, 1'000'000});
    for (std::size_t index = 0; index < total; ++index) {
      write_value(field, random() % values,
                  &problem.records[index * problem.record_bytes + field.offset]);
    }
  }
  const auto heaviest = one_of<std::uint64_t>(random, {0, 1, 1, 9, 9, std::uint64_t{1} << 52});
  const auto rarity = one_of<std::uint64_t>(random, {1, 1, 1 + total / 3});
  for (std::size_t index = 0; index < total; ++index) {
    problem.weights.push_back(random() % rarity == 0 ? random() % (heaviest + 1) : 0);
  }
  problem.weight_unit = std::ldexp(1, one_of(random, {0, -7, -1074, 970}));
  return problem;
}

std::vector<std::size_t> OrderProblem::my_input() const {
  std::vector<std::size_t> indices(in_count[world().rank()]);
  std::iota(indices.begin(), indices.end(), sum_before(in_count, world().rank()));
  return indices;
}

std::vector<std::size_t> OrderProblem::my_output() const {
  const std::size_t total = records.size() / record_bytes;
  std::vector<Value> values;
  for (std::size_t index = 0; index < total; ++index) {
    for (const tidesort_field& field : fields)
      values.push_back(value_of(field, &records[index * record_bytes]));
  }
  const auto before = [&](std::size_t first, std::size_t second) {
    for (std::size_t at = 0; at < fields.size(); ++at) {
      const Value& a = values[first * fields.size() + at];
      const Value& b = values[second * fields.size() + at];
      if (a.missing != b.missing) return b.missing;
      const auto order = std::tie(a.number, a.digits) <=> std::tie(b.number, b.digits);
      if (std::is_neq(order)) return std::is_lt(order) == (fields[at].descending == 0);
    }
    return false;
  };
  std::vector<std::size_t> sorted(total);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, before);

  const __uint128_t sum = std::accumulate(weights.begin(), weights.end(), __uint128_t{0});
  const auto cut_before = [&](int rank) {
    std::size_t cut = sum_before(rule == TIDESORT_GIVEN_COUNTS ? given : in_count, rank);
    if (rule == TIDESORT_EQUAL_WEIGHTS && sum > 0 && rank < world().size()) {
      __uint128_t below = 0;
      for (cut = 0;
           cut < total && (2 * below + weights[sorted[cut]]) * world().size() < 2 * sum * rank;
           ++cut) {
        below += weights[sorted[cut]];
      }
    }
    if (!together || cut == total) return cut;
    const auto key = std::ranges::equal_range(sorted, sorted[cut], before);
    const std::size_t low = key.begin() - sorted.begin();
    return cut - low <= low + key.size() - cut ? low : low + key.size();
  };
  return {sorted.data() + cut_before(world().rank()),
          sorted.data() + cut_before(world().rank() + 1)};
}

Bytes OrderProblem::records_at(const std::vector<std::size_t>& indices) const {
  Bytes chosen;
  for (const std::size_t index : indices) {
    std::copy_n(&records[index * record_bytes], record_bytes, std::back_inserter(chosen));
  }
  return chosen;
}

OrderCall::OrderCall(const OrderProblem& problem, bool backwards)
    : count(problem.in_count[world().rank()]),
      fields(problem.fields),
      cuts{sizeof cuts, problem.rule, problem.together ? 1 : 0, 0, nullptr} {
  std::vector<std::size_t> mine = problem.my_input();
  if (problem.rule == TIDESORT_GIVEN_COUNTS) cuts.out_count = problem.given[world().rank()];
  if (problem.rule == TIDESORT_EQUAL_WEIGHTS) {
    for (const std::size_t index : mine)
      weights.push_back(static_cast<double>(problem.weights[index]) * problem.weight_unit);
    cuts.weights = weights.data();
  }
  if (backwards) std::ranges::reverse(mine);
  records = problem.records_at(mine);
  for (tidesort_field& field : fields) {
    field.stride = static_cast<std::ptrdiff_t>(problem.record_bytes) * (backwards ? -1 : 1);
    if (count > 0)
      field.values = &records[(backwards ? count - 1 : 0) * problem.record_bytes + field.offset];
  }
}

Bytes items_at(const std::vector<std::size_t>& indices, std::size_t item_bytes) {
  Bytes items;
  for (const std::size_t index : indices) {
    for (std::size_t at = 0; at < item_bytes; ++at)
      items.push_back(static_cast<std::byte>(scramble(index << 32 | at)));
  }
  return items;
}

void expect_moves(const OrderProblem& problem, std::size_t item_bytes, bool in_place,
                  const Moving& moving) {
  constexpr std::size_t kGuard = 33;
  const auto guarded = [](const Bytes& items, std::size_t room) {
    Bytes array(room + 2 * kGuard, std::byte{0x5a});
    std::ranges::copy(items, &array[kGuard]);
    return array;
  };
  const std::array arrays{items_at(problem.my_input(), item_bytes),
                          items_at(problem.my_output(), item_bytes)};
  for (const bool undo : {false, true}) {
    const Bytes& input = arrays.at(undo ? 1 : 0);
    const Bytes& right = arrays.at(undo ? 0 : 1);
    const std::size_t room = std::max(input.size(), right.size());
    Bytes in = guarded(input, room);
    Bytes out = guarded({}, room);
    moving(undo, &in[kGuard], input.size() / item_bytes, &(in_place ? in : out)[kGuard],
           right.size() / item_bytes);
    Bytes after = guarded(input, room);
    if (in_place) std::ranges::copy(right, &after[kGuard]);
    EXPECT_TRUE(in == after) << "undo " << undo;
    EXPECT_TRUE(in_place || out == guarded(right, room)) << "undo " << undo;
  }
}

}  // namespace tidesort::test
