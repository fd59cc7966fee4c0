#include "order/cuts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "sort/delivery.hpp"

namespace tidesort {
namespace {

using Weight = __uint128_t;

// Finds the cuts between equal weights. Weights are summed as integers, in units of at most 2^-62
// of the heaviest, so no sum depends on the order of its terms. An item lies below a cut if its
// middle does.
class Balance {
 public:
  // Collective.
  Balance(Transport& transport, double heaviest, const Sorted& sorted)
      : ranks_(transport.size()), sorted_(sorted) {
    const std::span weights(sorted.weights, sorted.records.count);
    int exponent = 0;
    std::frexp(Tree::of_all(transport).scan(heaviest, kGreater).second, &exponent);
    scales_ = {std::ldexp(1.0, -exponent / 2), std::ldexp(1.0, 63 - exponent + exponent / 2)};
    const Weight mine =
        std::transform_reduce(weights.begin(), weights.end(), Weight{0}, std::plus<>{},
                              [this](double weight) { return Weight{units(weight)}; });
    const auto [before, total] = Tree::of_all(transport).scan(2 * mine, std::plus<>{});
    total_ = total;
    low_ = {0, before};
    high_ = {weights.size(), before + 2 * mine};
  }

  [[nodiscard]] bool weightless() const { return total_ == 0; }

  // The cuts that fall among this rank's items.
  [[nodiscard]] Range my_cuts() const {
    const auto first_above = [&](Weight sum) {
      return static_cast<int>(
          first_failing(1, ranks_, [&](auto cut) { return target(cut) <= sum; }));
    };
    return {first_above(low_.sum), first_above(high_.sum)};
  }

  // How many of this rank's items lie below one of its cuts. The cuts must be asked for in order.
  std::size_t items_below(int cut) {
    const Weight goal = target(cut);
    const auto is_below = [&](Weight before, std::size_t at) {
      return before + units_of(at) < goal;
    };
    // Balanced cuts lie near the ends of a rank's items, so the search starts from the nearer one.
    if (goal > low_.sum && goal - low_.sum > high_.sum - goal) {
      for (low_ = high_; low_.index > 0; --low_.index) {
        const Weight before = low_.sum - 2 * Weight{units_of(low_.index - 1)};
        if (is_below(before, low_.index - 1)) break;
        low_.sum = before;
      }
    }
    while (low_.index < high_.index && is_below(low_.sum, low_.index)) {
      low_.sum += 2 * Weight{units_of(low_.index++)};
    }
    return low_.index;
  }

 private:
  // Twice the weight before an item, so that its middle is a whole number too.
  struct Mark {
    std::size_t index;
    Weight sum;
  };

  // One factor could overflow.
  [[nodiscard]] std::uint64_t units(double weight) const {
    return static_cast<std::int64_t>(weight * scales_[0] * scales_[1]);
  }
  [[nodiscard]] std::uint64_t units_of(std::size_t item) const {
    return units(sorted_.weights[sorted_.sources[item]]);
  }
  [[nodiscard]] Weight target(std::uint64_t cut) const {
    return total_ / ranks_ * cut + (total_ % ranks_ * cut + ranks_ - 1) / ranks_;
  }

  std::uint64_t ranks_;
  const Sorted& sorted_;
  std::array<double, 2> scales_{};
  Weight total_ = 0;
  Mark low_{}, high_{};
};

// An edge is a position at which the key changes, or an end of all items.
class Edges {
 public:
  // Collective. `mine` has the positions of this rank's records.
  Edges(Transport& transport, const Sorted& sorted, Stretch mine, std::uint64_t total)
      : records_(sorted.records), key_(sorted.key), first_(mine.begin) {
    struct LastKey {
      bool exists;
      KeyWords words;
    };
    const std::size_t count = records_.count;
    LastKey last{count > 0, {}};
    if (last.exists) key_.all_words(records_[count - 1], last.words.data());
    const auto later = [](const LastKey& a, const LastKey& b) { return b.exists ? b : a; };
    const LastKey below = Tree::of_all(transport).scan(last, later).first;
    starts_key_ =
        count > 0 && (!below.exists || key_.compare(records_[0], below.words.data()) != 0);

    // Until the scans, `below_` and `above_` stand for no edge.
    above_ = total;
    const Stretch inner =
        count > 0 ? Stretch{starts_key_ ? first_ : key_at(0).end, key_at(count - 1).begin}
                  : Stretch{total, 0};
    below_ = Tree::of_all(transport).scan(inner.end, kGreater).first;
    above_ = total - Tree::reversed(transport).scan(total - inner.begin, kGreater).first;
  }

  // The edge nearest to the start of record `index`, which may be the end of this rank's records.
  [[nodiscard]] std::uint64_t nearest(std::size_t index) const {
    const std::uint64_t position = first_ + index;
    // At the end, the last record's key either ends here or is the one that is cut.
    const Stretch key =
        records_.count == 0 ? Stretch{below_, above_} : key_at(std::min(index, records_.count - 1));
    return position - key.begin <= key.end - position ? key.begin : key.end;
  }

 private:
  // The positions of all items with the key of record `index`.
  [[nodiscard]] Stretch key_at(std::size_t index) const {
    const auto differs = [&](std::size_t other) {
      return key_.compare(records_[other], records_[index]) != 0;
    };
    const std::size_t begin = first_failing(0, index, differs);
    const std::size_t end = first_failing(index, records_.count, std::not_fn(differs));
    return {begin > 0 || starts_key_ ? first_ + begin : below_,
            end < records_.count ? first_ + end : above_};
  }

  Items records_;
  const Key& key_;
  std::uint64_t first_;
  bool starts_key_ = false;  // Whether there is an edge before this rank's first record.
  std::uint64_t below_ = 0;  // The nearest edges among the records of lower and of higher ranks.
  std::uint64_t above_ = 0;
};

// It tells a rank where its share begins or ends.
struct Boundary {
  bool is_end;
  std::uint64_t position;

  [[nodiscard]] Piece header(int peer) const { return {is_end ? 1U : 0U, position, 1, peer}; }
  static Boundary of(const Piece& header) { return {header.source != 0, header.target}; }
};

// Collective. Sends these boundaries, and returns this rank's share.
Stretch exchange_cuts(Context& context, Table<Piece>& headers, std::uint64_t total) {
  const int rank = context.transport.rank();
  const std::uint64_t expected = (rank > 0 ? 1 : 0) + (rank + 1 < context.transport.size() ? 1 : 0);
  Stretch mine{0, total};
  const auto keep = [&](const Piece& header) {
    const auto [is_end, position] = Boundary::of(header);
    (is_end ? mine.end : mine.begin) = position;
  };
  deliver(context, headers, {Channel::claims, {}, expected, keep});
  return mine;
}

}  // namespace

CutRule::CutRule(const tidesort_cuts* cuts, std::size_t count, Agreement& agreement) {
  constexpr std::array kRules{"no weights or counts", "given counts", "weights"};
  if (cuts != nullptr && !has_known_size(*cuts)) {
    agreement.refuse("the cuts have the size %zu; set it to sizeof(tidesort_cuts)", cuts->size);
    return;
  }
  if (cuts != nullptr) cuts_ = *cuts;
  if (cuts_.rule < TIDESORT_SAME_COUNTS || cuts_.rule > TIDESORT_EQUAL_WEIGHTS) {
    agreement.refuse(
        "the rule is %d, and not same counts (0), given counts (1) or equal weights (2)",
        cuts_.rule);
    return;
  }
  if (cuts_.weights != nullptr && !weighted()) {
    agreement.refuse("there are weights, but the rule is not %s", "TIDESORT_EQUAL_WEIGHTS");
  }
  if (cuts_.rule != TIDESORT_GIVEN_COUNTS) {
    if (cuts_.out_count != 0)
      agreement.refuse("out_count is %zu, but the rule is not TIDESORT_GIVEN_COUNTS",
                       cuts_.out_count);
    cuts_.out_count = count;
  }
  if (cuts_.out_count > TIDESORT_MAX_ORDER_ITEMS) {
    agreement.refuse("out_count is %zu; an order takes up to 4294967295 per rank", cuts_.out_count);
  }
  agreement.expect("%s%s, ", kRules.at(cuts_.rule), together() ? ", together" : "");
  if (weighted()) check_weights(count, agreement);
}

// The bits of valid weights order as the weights do, and below those of all others but -0.0.
void CutRule::check_weights(std::size_t count, Agreement& agreement) {
  agreement.check_array("weights", cuts_.weights, count, sizeof(double));
  if (agreement.refused()) return;
  const std::span weights(cuts_.weights, count);
  const auto bits_of = [](double weight) { return std::bit_cast<Word>(weight + 0.0); };
  heaviest_ = std::bit_cast<double>(
      std::transform_reduce(weights.begin(), weights.end(), Word{0}, kGreater, bits_of));
  const auto is_valid = [](double weight) { return std::isfinite(weight) && weight >= 0; };
  if (is_valid(heaviest_)) return;
  const auto index =
      static_cast<std::size_t>(std::ranges::find_if_not(weights, is_valid) - weights.begin());
  agreement.refuse("weight %zu is %g; weights must be finite, and not negative", index,
                   weights[index]);
}

SortResult find_shift(Context& context, const CutRule& rule, const Sorted& sorted, Shift& shift) {
  Transport& transport = context.transport;
  const std::uint64_t count = sorted.records.count;
  const auto [first, total] = Tree::of_all(transport).scan(count, std::plus<>{});
  const Stretch held{first, first + count};
  std::optional<Balance> balance;
  if (rule.weighted()) balance.emplace(transport, rule.heaviest(), sorted);
  if (balance && balance->weightless()) balance.reset();
  std::optional<Edges> edges;
  if (rule.together()) edges.emplace(transport, sorted, held, total);

  const Range cuts =
      balance ? balance->my_cuts() : Range{std::max(transport.rank(), 1), transport.rank() + 1};
  Table<Piece> headers(context.meter());
  const bool has_tables = reserved([&] {
    headers.reserve(2 * cuts.size());
    transport.reserve(
        {.bundled = 1, .sent_bytes = headers.capacity() * sizeof(Piece), .waiting = 2});
  });
  SortResult result = agree_on_memory(context, Scratch(context, 0), has_tables);
  if (!result.failed()) {
    for (int cut = cuts.first; cut < cuts.end; ++cut) {
      const std::size_t index = balance ? balance->items_below(cut) : 0;
      const std::uint64_t position = edges ? edges->nearest(index) : first + index;
      headers.push_back(Boundary{true, position}.header(cut - 1));
      headers.push_back(Boundary{false, position}.header(cut));
    }
    const Stretch mine = exchange_cuts(context, headers, total);
    std::array<std::uint64_t, 2> most{std::max(count, mine.length()),
                                      mine.begin != first ? 1U : 0U};
    std::array<std::uint64_t, 2> work{};
    Tree::of_all(transport).allreduce<std::uint64_t>(most, work, kGreater);
    shift = {held, mine, total, most[1] != 0 ? most[0] : 0};
  }
  transport.reserve({});
  return result;
}

}  // namespace tidesort
