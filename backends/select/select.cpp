#include "select/select.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <functional>
#include <optional>

#include "select/brackets.hpp"
#include "sort/bucket_sort.hpp"
#include "sort/scramble.hpp"
#include "sort/scratch.hpp"
#include "sort/splitters.hpp"
#include "sort/survey.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

struct Census {
  std::uint64_t items, places;
  std::uint64_t most;  // Items on one rank.
  int ranks;
  Agreement call;

  static Census join(const Census& a, const Census& b) {
    if (a.ranks == 0 || b.ranks == 0) return a.ranks == 0 ? b : a;
    return {a.items + b.items, std::min(a.places + b.places, kTooManyPlaces),
            std::max(a.most, b.most), a.ranks + b.ranks, Agreement::join(a.call, b.call)};
  }
};

void check_places(const SelectArgs& args, Agreement& agreement) {
  agreement.check_array("places", args.places, args.place_count, sizeof(std::uint64_t));
  agreement.check_array("results", args.out, args.place_count, args.items.size);
  if (agreement.refused()) return;
  std::uint64_t hash = 0;
  for (const std::uint64_t place : std::span(args.places, args.place_count))
    hash = scramble(hash + place + 1);
  agreement.expect(", %zu places with the checksum %016" PRIx64, args.place_count, hash);
}

// The key of a record, without its index. A stable sort leaves the indices in order.
Key key_of_records(const Source& source) {
  tidesort_key key{};
  key.columns = source.words;
  key.offset = sizeof(Word);
  return Key(&key);
}

class Selection {
 public:
  Selection(Context& context, const SelectArgs& args, const Cut& end)
      : context_(context),
        args_(args),
        source_(args.source),
        record_bytes_(source_.record_words() * sizeof(Word)),
        key_(key_of_records(source_)),
        brackets_(context, source_, end),
        splitters_(context, key_),
        places_(context.meter()),
        indices_(context.meter()),
        targets_(context.meter()),
        work_(context.meter()) {}

  // Collective. `most` is the most items on any rank.
  SortResult run(std::uint64_t most) {
    const bool narrows = most > tuning::kFewestKeptItems;
    const std::size_t room = std::max(source_.count / tuning::kItemsPerKeptItem,
                                      std::min(source_.count, tuning::kFewestKeptItems));
    SortResult result = allocate(room, reserved([&] { reserve(narrows ? most : 0); }));
    if (result.failed()) return result;
    if (!narrows || !brackets_.narrow(places_, half(0), *sorter_)) {
      if (narrows) result = allocate(brackets_.held(), true);
      if (result.failed()) return result;
      brackets_.keep(half(0));
    }
    const SortedItems sorted = sort_records();
    context_.end(Phase::local_sort);
    for (std::size_t first = 0; first < places_.size(); first += tuning::kPlacesPerSearch)
      search(sorted, first, std::min(tuning::kPlacesPerSearch, places_.size() - first));
    share(std::as_writable_bytes(std::span(indices_)));
    write_results();
    context_.end(Phase::splitters);
    return result;
  }

 private:
  void reserve(std::uint64_t most) {
    places_.assign(args_.places, args_.places + args_.place_count);
    std::ranges::sort(places_);
    places_.erase(std::unique(places_.begin(), places_.end()), places_.end());
    indices_.resize(places_.size());
    targets_.reserve(2 * std::min(places_.size(), tuning::kPlacesPerSearch) + 2);
    splitters_.reserve(targets_.capacity(), 1);
    work_.resize(std::min(args_.place_count * std::max(args_.items.size, sizeof(Word)),
                          tuning::kSharedBytes));
    const std::size_t samples = std::min<std::uint64_t>(most / tuning::kItemsPerSample,
                                                        tuning::kSharedBytes / record_bytes_);
    brackets_.reserve(samples);
    const std::size_t longest = std::max({source_.count, samples, tuning::kShortSort});
    sorter_.emplace(key_, std::min(longest, tuning::kCacheSortItems), context_.meter());
  }

  // Collective. The first half of the block is for so many records, and the second for their sort.
  SortResult allocate(std::size_t records, bool has_tables) {
    block_.emplace(context_, 2 * records * record_bytes_);
    half_words_ = records * source_.record_words();
    return agree_on_memory(context_, *block_, has_tables);
  }
  [[nodiscard]] std::span<Word> half(std::size_t which) const {
    return {reinterpret_cast<Word*>(block_->data()) + which * half_words_, half_words_};
  }

  SortedItems sort_records() {
    const auto bytes_of_half = [&](int which) {
      return std::as_writable_bytes(half(which)).data();
    };
    const Items records{bytes_of_half(1), brackets_.held(), record_bytes_};
    if (records.count == 0) return {records, {}};
    work_on_buckets(context_, key_, records, 1, [&] {
      sort_bucket(*sorter_, bytes_of_half(0), bytes_of_half(1), records.count, records.size);
    });
    const std::span ends = half(0).first(source_.weighted() ? records.count : 0);
    for (std::uint64_t at = 0, end = 0; at < ends.size(); ++at)
      ends[at] = end += source_.weights.places_of(load<Word>(records[at]) - source_.first);
    return {records, ends};
  }

  // Collective. The rank that has an item between the two cuts around a place notes its index.
  void search(const SortedItems& sorted, std::size_t first, std::size_t count) {
    const auto add = [&](std::uint64_t target) {
      if (target > targets_.back()) targets_.push_back(target);
    };
    targets_.assign(1, 0);
    for (const std::uint64_t place : std::span(places_).subspan(first, count)) {
      add(brackets_.position_of(place));
      add(targets_.back() + 1);
    }
    add(brackets_.end().total);
    Tree tree = Tree::of_all(context_.transport);
    auto cut = splitters_.find(tree, targets_, brackets_.end(), sorted).begin();
    for (std::size_t at = first; at < first + count; ++at) {
      while (cut->total < brackets_.position_of(places_[at])) ++cut;
      if (cut[1].mine > cut->mine) indices_[at] = load<Word>(sorted[cut->mine]);
    }
  }

  // Collective. Each byte is zero on all ranks but one, and all get that one's.
  void share(std::span<std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += work_.size()) {
      const std::span part = bytes.subspan(at, std::min(work_.size(), bytes.size() - at));
      Tree::of_all(context_.transport).allreduce<std::byte>(part, work_, std::bit_or<>{});
    }
  }

  // Collective.
  void write_results() {
    const std::size_t size = args_.items.size;
    for (std::size_t at = 0; at < args_.place_count; ++at) {
      const std::uint64_t index =
          indices_[std::ranges::lower_bound(places_, args_.places[at]) - places_.begin()];
      if (size == 0) {
        std::memcpy(args_.out + at * sizeof index, &index, sizeof index);
      } else if (index - source_.first < source_.count) {
        std::memcpy(args_.out + at * size, args_.items[index - source_.first], size);
      } else {
        std::memset(args_.out + at * size, 0, size);
      }
    }
    share({args_.out, args_.place_count * size});
  }

  Context& context_;
  const SelectArgs& args_;
  const Source& source_;
  std::size_t record_bytes_;
  Key key_;
  Brackets brackets_;
  Splitters splitters_;
  std::optional<CacheSorter> sorter_;
  std::optional<Scratch> block_;
  std::size_t half_words_ = 0;
  Table<std::uint64_t> places_;   // Sorted, with no repeats.
  Table<std::uint64_t> indices_;  // Of the item at each of them.
  Table<std::uint64_t> targets_;
  Table<std::byte> work_;
};

}  // namespace

SortResult select(Context& context, SelectArgs args, Agreement agreement) {
  context.start();
  context.transport.network_stats = {};
  const std::uint64_t count = args.source.count;
  const std::uint64_t places = args.source.weights.total(count, agreement);
  check_places(args, agreement);
  const Census mine{count, places, count, 1, agreement.of_rank(context.transport.rank())};
  const auto [before, all] = Tree::of_all(context.transport).scan(mine, Census::join);
  if (all.call.refused() || args.place_count == 0) return all.call.result();

  const std::uint64_t last = *std::max_element(args.places, args.places + args.place_count);
  if (all.places == kTooManyPlaces) {
    agreement.refuse("the weights add up to 2^62 units or more; give %s", "a larger unit");
  } else if (last >= all.places) {
    agreement.refuse("place %" PRIu64 " is out of range: there are %" PRIu64 ", counted from 0",
                     last, all.places);
  }
  if (agreement.refused()) return agreement.result();
  args.source.first = before.items;
  return Selection(context, args, {mine.places, before.places, all.places}).run(all.most);
}

}  // namespace tidesort
