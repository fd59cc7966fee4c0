#include "sort/merge.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "tuning.hpp"

namespace tidesort {
namespace {

using tuning::kMergeChains;

// The state of one sequential merge. Several are interleaved to hide the latency of their loads.
struct Chain {
  const std::byte* first;
  const std::byte* first_end;
  const std::byte* second;
  const std::byte* second_end;
  std::byte* out;

  // The bytes that it can write before either run may end.
  [[nodiscard]] std::size_t safe_bytes() const {
    return std::min(first_end - first, second_end - second);
  }

  // This uses masks, since a compiler may turn a conditional into a branch that is mispredicted
  // half the time.
  template <class Less, class Size>
  void step(Less less, Size size) {
    const std::uintptr_t take_second = -static_cast<std::uintptr_t>(less(second, first));
    const std::array sources{first, second};
    std::memcpy(out, sources[take_second & 1], size);
    out += size;
    second += size & take_second;
    first += size & ~take_second;
  }

  // Writing never overtakes reading, so a run may lie at the end of the output.
  template <class Less, class Size>
  void finish(Less less, Size size) {
    while (first != first_end && second != second_end) step(less, size);
    if (first != first_end && first != out) std::memmove(out, first, first_end - first);
    if (second != second_end && second != out) std::memmove(out, second, second_end - second);
  }
};

// Calls body(less, size) with the fastest comparison and copy for these items.
template <class Body>
void with_kernel(const Key& key, std::size_t item_bytes, Body body) {
  using Item = const std::byte*;
  key.with_word(key.words() - 1, [&](auto top) {
    with_size(item_bytes, [&](auto size) {
      if (key.words() == 1) return body([top](Item a, Item b) { return top(a) < top(b); }, size);
      body(
          [top, &key](Item a, Item b) {
            const Word mine = top(a);
            const Word theirs = top(b);
            if (mine == theirs) [[unlikely]] {
              return key.compare(a, b) < 0;
            }
            return mine < theirs;
          },
          size);
    });
  });
}

// How many of the merge's first `count` items come from `first`.
std::size_t taken_from_first(Items first, Items second, std::size_t count, const Key& key) {
  return first_failing(
      count - std::min(count, second.count), std::min(count, first.count),
      [&](std::size_t index) { return key.compare(first[index], second[count - index - 1]) <= 0; });
}

// The chain that writes items [begin, end) of the output.
Chain chain_for(Items first, Items second, std::byte* out, const Key& key, std::size_t begin,
                std::size_t end) {
  const std::size_t from = taken_from_first(first, second, begin, key);
  const std::size_t to = taken_from_first(first, second, end, key);
  return {first[from], first[to], second[begin - from], second[end - to], out + begin * first.size};
}

template <class Less, class Size>
void interleave(std::array<Chain, kMergeChains> chains, Less less, Size size) {
  for (;;) {
    std::size_t bytes = chains[0].safe_bytes();
    for (const Chain& chain : chains) bytes = std::min(bytes, chain.safe_bytes());
    if (bytes == 0) break;
    for (; bytes > 0; bytes -= size) {
#pragma GCC unroll 8
      for (Chain& chain : chains) chain.step(less, size);
    }
  }
  for (Chain chain : chains) chain.finish(less, size);
}

void merge_in_order(Items first, Items second, std::byte* out, const Key& key) {
  const Chain whole{first[0], first[first.count], second[0], second[second.count], out};
  with_kernel(key, first.size, [&](auto less, auto size) { Chain(whole).finish(less, size); });
}

}  // namespace

void merge_apart(ThreadPool& pool, Items first, Items second, std::byte* out, const Key& key) {
  const std::size_t count = first.count + second.count;
  if (count < tuning::kShortMerge) return merge_in_order(first, second, out, key);
  const Chunks chunks(pool, count, first.size, key.thread_safe());
  chunks.each([&](auto, std::size_t begin, std::size_t end) {
    std::array<Chain, kMergeChains> chains{};
    const auto edge = [&](std::size_t chain) {
      return begin + (end - begin) * chain / kMergeChains;
    };
    for (std::size_t chain = 0; chain < kMergeChains; ++chain) {
      chains[chain] = chain_for(first, second, out, key, edge(chain), edge(chain + 1));
    }
    with_kernel(key, first.size, [&](auto less, auto size) { interleave(chains, less, size); });
  });
}

// The free gap before the run that lies in `out` is as long as the other run. Filling just that gap
// overwrites no input, so it can be done in parallel. The items that it consumes free the next gap.
void merge_in_place(ThreadPool& pool, Items first, Items second, std::byte* out, const Key& key) {
  const bool first_inside = first.data == out + second.bytes();
  for (;;) {
    const std::size_t gap = first_inside ? second.count : first.count;
    if (gap < tuning::kShortMerge) return merge_in_order(first, second, out, key);
    const std::size_t taken = taken_from_first(first, second, gap, key);
    merge_apart(pool, first.slice(0, taken), second.slice(0, gap - taken), out, key);
    first = first.slice(taken, first.count);
    second = second.slice(gap - taken, second.count);
    out += gap * first.size;
  }
}

}  // namespace tidesort
