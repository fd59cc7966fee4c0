#include "verify/verifier.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace tidesort {
namespace {

using std::to_string;

std::uint64_t mix(std::uint64_t bits, std::uint64_t odd) {
  bits = (bits ^ (bits >> 32)) * odd;
  bits = (bits ^ (bits >> 29)) * odd;
  return bits ^ (bits >> 32);
}

std::uint64_t read_unsigned(const std::byte* field, std::size_t bytes) {
  std::uint64_t value = 0;
  if (bytes >= sizeof value) {
    std::memcpy(&value, field, sizeof value);
    return value;
  }
  while (bytes-- > 0) value = value << 8 | std::to_integer<std::uint64_t>(field[bytes]);
  return value;
}

void add(tidesort_digest& sum, const tidesort_digest& more) {
  sum.count += more.count;
  sum.hash[0] += more.hash[0];
  sum.hash[1] += more.hash[1];
}

struct Edge {
  int rank;
  std::uint64_t origin;
  KeyBytes key;
};

// The output of a range of consecutive ranks. An empty rank has no first or last item, so the ranks
// on either side of it are compared with each other.
struct Summary {
  tidesort_digest before, after;
  Edge first, last;
  tidesort_status status;
  std::array<char, TIDESORT_MESSAGE_BYTES> reason;

  void fail(tidesort_status why, const std::string& text) {
    if (status != TIDESORT_OK) return;
    status = why;
    text.copy(reason.data(), reason.size() - 1);
  }
};

class Checker {
 public:
  explicit Checker(const RankOutput& output) : output_(output), order_(output.key) {}

  void summarise(Summary& summary) const {
    const std::string rank = "rank " + to_string(output_.rank);
    if (const char* text = argument_error())
      return summary.fail(TIDESORT_BAD_ARGUMENT, rank + text);
    summary.before = output_.expected->before;
    summary.after = digest_of(output_.items, output_.count, output_.item_bytes);
    if (output_.count != output_.expected->count) {
      summary.fail(TIDESORT_WRONG, rank + " has " + to_string(output_.count) +
                                       " items, but asked for " +
                                       to_string(output_.expected->count));
    }
    if (output_.count == 0) return;
    copy_edge(0, summary.first);
    copy_edge(output_.count - 1, summary.last);
    std::array<KeyBytes, 2> buffers{};
    const std::byte* previous = order_.read(item(0), buffers[0]);
    for (std::size_t index = 1; index < output_.count; ++index) {
      const std::byte* key = order_.read(item(index), buffers[index % 2]);
      const int order = order_.compare(previous, key);
      if (const char* fault =
              order < 0 ? nullptr : pair_fault(order, origin(index - 1), origin(index))) {
        return summary.fail(TIDESORT_WRONG, "items " + to_string(index - 1) + " and " +
                                                to_string(index) + " of " + rank + fault);
      }
      previous = key;
    }
  }

  void append(Summary& lower, const Summary& higher) const {
    if (higher.status != TIDESORT_OK) lower.fail(higher.status, higher.reason.data());
    if (lower.status != TIDESORT_OK) return;
    if (higher.after.count > 0) {
      const int order = order_.compare(lower.last.key.data(), higher.first.key.data(), true);
      if (lower.after.count == 0) {
        lower.first = higher.first;
      } else if (const char* fault = pair_fault(order, lower.last.origin, higher.first.origin)) {
        lower.fail(TIDESORT_WRONG, "the last item of rank " + to_string(lower.last.rank) +
                                       " and the first of rank " + to_string(higher.first.rank) +
                                       fault);
      }
      lower.last = higher.last;
    }
    add(lower.before, higher.before);
    add(lower.after, higher.after);
  }

 private:
  [[nodiscard]] const char* argument_error() const {
    const tidesort_expectation* expected = output_.expected;
    if (expected == nullptr) return ": the expectation is a null pointer";
    if (output_.count > 0 && output_.items == nullptr) return ": the items are a null pointer";
    if (output_.item_bytes == 0) return ": an item has 0 bytes";
    if (!order_.fits(output_.item_bytes)) {
      return ": the key has no field, one of no valid size, type and width, or over 256 bytes; or "
             "it does not fit the item";
    }
    if (expected->origin_bytes > std::min<std::size_t>(8, output_.item_bytes) ||
        expected->origin_offset > output_.item_bytes - expected->origin_bytes) {
      return ": the origin has over 8 bytes, or does not fit the item";
    }
    return nullptr;
  }

  [[nodiscard]] const char* pair_fault(int order, std::uint64_t origin, std::uint64_t next) const {
    if (order > 0) return " are out of order";
    if (order < 0 || output_.expected->origin_bytes == 0 || origin < next) return nullptr;
    return origin == next ? " are the same item"
                          : " have equal keys, but not their input order: the sort is unstable";
  }

  [[nodiscard]] const std::byte* item(std::size_t index) const {
    return output_.items + index * output_.item_bytes;
  }

  [[nodiscard]] std::uint64_t origin(std::size_t index) const {
    const tidesort_expectation& expected = *output_.expected;
    return read_unsigned(item(index) + expected.origin_offset, expected.origin_bytes);
  }

  void copy_edge(std::size_t index, Edge& edge) const {
    edge.rank = output_.rank;
    edge.origin = origin(index);
    edge.key = order_.copy(order_.read(item(index), edge.key));
  }

  const RankOutput& output_;
  const KeyOrder& order_;
};

}  // namespace

tidesort_digest digest_of(const std::byte* items, std::size_t count, std::size_t item_bytes) {
  tidesort_digest digest{};
  for (std::size_t index = 0; items != nullptr && index < count; ++index) {
    const std::byte* item = items + index * item_bytes;
    std::uint64_t one = 0x243f6a8885a308d3;
    std::uint64_t two = 0x13198a2e03707344;
    for (std::size_t at = 0; at < item_bytes; at += 8) {
      const std::uint64_t word = read_unsigned(item + at, item_bytes - at);
      one = mix(one ^ word, 0xd6e8feb86659fd93);
      two = mix(two + word, 0xff51afd7ed558ccd);
    }
    add(digest, {1, {one, two}});
  }
  return digest;
}

VerifyResult verify(const Fold& fold, const RankOutput& output) {
  const Checker checker(output);
  Summary all{};
  checker.summarise(all);
  fold_value(fold, all,
             [&](Summary& lower, const Summary& higher) { checker.append(lower, higher); });
  if (all.before.count != all.after.count) {
    all.fail(TIDESORT_WRONG, to_string(all.before.count) + " items went in, and " +
                                 to_string(all.after.count) + " came out");
  }
  if (all.before.hash[0] != all.after.hash[0] || all.before.hash[1] != all.after.hash[1]) {
    all.fail(TIDESORT_WRONG, "the items that came out are not those that went in");
  }
  return {all.status, all.reason.data()};
}

}  // namespace tidesort
