// The local sort of items that are more than a bare key. It sorts one 64-bit entry per item, which
// packs the leading bits in which the keys differ above the item's index. Entries that tie are
// packed again with the next bits of their keys, and sorted again. Each item then moves once. The
// index makes the sort stable.
//
// All of it fits in the scratch that the sorted items need anyway:
//
//   while sorting     | key words |          | entries |
//   while gathering   | sorted items -->     |  --> entries not yet read |
#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "sort/local_sort.hpp"
#include "sort/word_sort.hpp"

namespace tidesort {
namespace {

using tuning::kPrefetchItems;

// Where the entries start in scratch: after the key words, and late enough that gathering never
// writes an item over an entry that is still to be read.
std::size_t entries_offset(std::size_t count, std::size_t item_bytes) {
  const std::size_t before = count * (std::max(item_bytes, 2 * sizeof(Word)) - sizeof(Word));
  return (before + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word);
}

struct Extent {
  Word low = std::numeric_limits<Word>::max();
  Word high = 0;

  void add(Word word) {
    low = std::min(low, word);
    high = std::max(high, word);
  }
};

struct Packing {
  Word low;
  int index_bits;
  int dropped_bits;  // The low bits of the key word that do not fit in the entry.

  Packing(Extent extent, int index_bits)
      : low(extent.low),
        index_bits(index_bits),
        dropped_bits(
            std::max(static_cast<int>(std::bit_width(extent.high - low)) + index_bits - 64, 0)) {}

  Word operator()(Word word, Word index) const {
    return ((word - low) >> dropped_bits << index_bits) | index;
  }
};

class RecordSort {
 public:
  RecordSort(Context& context, Items items, const Key& key, std::byte* scratch)
      : context_(context),
        items_(items),
        key_(key),
        scratch_(scratch),
        words_(reinterpret_cast<Word*>(scratch)),
        entries_(reinterpret_cast<Word*>(scratch + entries_offset(items.count, items.size))),
        index_bits_(static_cast<int>(std::bit_width(items.count - 1))),
        index_mask_((Word{1} << index_bits_) - 1) {}

  void order() {
    std::size_t words = key_.words();
    Extent extent = read_all(words - 1);
    while (extent.low == extent.high && words > 1) extent = read_all(--words - 1);
    const Packing pack(extent, index_bits_);
    sort_words(context_, std::span(entries_, items_.count),
               [pack, keys = words_](std::size_t index) { return pack(keys[index], index); });

    // Each chunk's start moves back to the start of its tie, so that no tie is split between
    // threads.
    const Chunks chunks = key_chunks();
    Table<std::size_t> starts(chunks.size() + 1, items_.count, context_.meter());
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      const Word first = entries_[chunks.start(chunk)] & ~index_mask_;
      starts[chunk] = std::lower_bound(entries_, entries_ + items_.count, first) - entries_;
    }
    chunks.each([&](std::size_t chunk, auto, auto) {
      resolve_ties({starts[chunk], starts[chunk + 1], starts[chunk + 1], words, true}, pack);
    });
  }

  // Copies the items into sorted order. The threads work in waves, and each wave overwrites only
  // entries that earlier waves have read.
  void gather() const {
    std::size_t done = 0;
    while (done < items_.count) {
      const std::size_t room = reinterpret_cast<std::byte*>(entries_ + done) - scratch_;
      const std::size_t wave = std::min(room / items_.size, items_.count) - done;
      const Chunks chunks(context_.pool, wave, items_.size);
      if (chunks.size() == 1) return gather(done, items_.count);
      chunks.each(
          [&](auto, std::size_t begin, std::size_t end) { gather(done + begin, done + end); });
      done += wave;
    }
  }

 private:
  [[nodiscard]] Chunks key_chunks() const {
    return {context_.pool, items_.count, items_.size, key_.thread_safe()};
  }

  Extent read_all(std::size_t word_index) {
    const Chunks chunks = key_chunks();
    Table<Extent> extents(chunks.size(), context_.meter());
    key_.with_word(word_index, [&](auto word_of) {
      chunks.each([&](std::size_t chunk, std::size_t begin, std::size_t end) {
        Extent extent;
        const Items items = items_;
        const auto read = word_of;
        for (std::size_t index = begin; index < end; ++index) {
          extent.add(words_[index] = read(items[index]));
        }
        extents[chunk] = extent;
      });
    });
    Extent all;
    for (const Extent& extent : extents) {
      all = {std::min(all.low, extent.low), std::max(all.high, extent.high)};
    }
    return all;
  }

  // A range of entries that are equal above the index. The lowest `words` words of their keys
  // decide their order.
  struct Tie {
    std::size_t begin, end;
    std::size_t prefetch_end;  // The end of this thread's entries, up to which it may prefetch.
    std::size_t words;
    bool read;  // Whether `words_` already holds the most significant of those words.
  };

  Extent extent_of(const Tie& tie) {
    Extent extent;
    const auto index = [entries = entries_, mask = index_mask_, tie](std::size_t at) {
      return entries[std::min(at, tie.prefetch_end - 1)] & mask;
    };
    key_.with_word(tie.words - 1, [&](auto word_of) {
      for (std::size_t at = tie.begin; at < tie.end; ++at) {
        const std::size_t ahead = index(at + kPrefetchItems);
        __builtin_prefetch(words_ + ahead);
        if (!tie.read) {
          __builtin_prefetch(items_[ahead] + key_.spec().offset);
          words_[index(at)] = word_of(items_[index(at)]);
        }
        extent.add(words_[index(at)]);
      }
    });
    return extent;
  }

  // Finds and resolves each tie in a sorted range of entries that were packed with `pack`. Each
  // recursive call consumes a key word, or at least 16 bits of one, which bounds the depth.
  // NOLINTNEXTLINE(misc-no-recursion)
  void resolve_ties(const Tie& sorted, const Packing& pack) {
    const bool unfinished = pack.dropped_bits > 0;
    const std::size_t words = unfinished ? sorted.words : sorted.words - 1;
    if (words == 0) return;
    const Word* entries = entries_;
    const Word mask = index_mask_;
    for (std::size_t at = sorted.begin + 1, end = sorted.end; at < end; ++at) {
      if ((entries[at - 1] ^ entries[at]) > mask) continue;
      const std::size_t first = at - 1;
      while (at < end && (entries[first] ^ entries[at]) <= mask) ++at;
      resolve({first, at, sorted.prefetch_end, words, unfinished});
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void resolve(Tie tie) {
    for (; tie.words > 0; --tie.words, tie.read = false) {
      const Extent extent = extent_of(tie);
      if (extent.low == extent.high) continue;
      const Packing pack(extent, index_bits_);
      for (Word& entry : std::span(entries_ + tie.begin, entries_ + tie.end)) {
        entry = pack(words_[entry & index_mask_], entry & index_mask_);
      }
      vector_sort(entries_ + tie.begin, tie.end - tie.begin);
      return resolve_ties(tie, pack);
    }
  }

  void gather(std::size_t begin, std::size_t end) const {
    with_size(items_.size, [&, entries = entries_, mask = index_mask_, from = items_.data,
                            to = scratch_](auto size) {
      for (std::size_t at = begin; at < end; ++at) {
        const std::byte* ahead =
            from + (entries[std::min(at + kPrefetchItems, end - 1)] & mask) * size;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + size - 1);
        std::memcpy(to + at * size, from + (entries[at] & mask) * size, size);
      }
    });
  }

  Context& context_;
  Items items_;
  const Key& key_;
  std::byte* scratch_;
  Word* words_;  // For each item, the word of its key that was read last.
  Word* entries_;
  int index_bits_;
  Word index_mask_;
};

}  // namespace

std::size_t record_scratch_bytes(std::size_t count, std::size_t item_bytes) {
  return entries_offset(count, item_bytes) + count * sizeof(Word);
}

void sort_records(Context& context, Items items, const Key& key, std::byte* scratch) {
  RecordSort sort(context, items, key, scratch);
  context.work(Work::vector_sort, sort_units(items.count), [&] { sort.order(); });
  context.work(Work::copy, items.bytes(), [&] { sort.gather(); });
}

}  // namespace tidesort
