#include "order/recorder.hpp"

#include <cstring>

namespace tidesort {
namespace {

std::size_t tag_offset(std::size_t record, std::size_t size) {
  return (record + 1) * size - sizeof(Index);
}

}  // namespace

Recorder::Recorder(Context& context, Route& route, const Packer& packer)
    : context_(context), route_(route), packer_(packer), size_(record_bytes(packer)) {}

SortArgs Recorder::sort_args(std::byte* records, std::byte* scratch) const {
  tidesort_key packed{};
  packed.columns = packer_.words;
  return {{records, route_.count, size_}, records, route_.sorted_count, Key(&packed), scratch};
}

SortNeeds Recorder::needs(const Survey& survey) const {
  SortNeeds needs = needs_of_sort(context_, sort_args(nullptr, nullptr), survey);
  needs.tables += cut_bytes(needs);
  return needs;
}

SortResult Recorder::record(const SortArgs& args) {
  route_.levels = 0;
  pack(args.out);
  const double packing = context_.transport.now() - context_.started();
  context_.on_layout = [this](auto&&... level) { record_level(level...); };
  SortResult result = sort(context_, args);
  context_.on_layout = nullptr;
  if (result.failed()) return result;
  context_.transport.stats.phase_seconds[static_cast<std::size_t>(Phase::local_sort)] += packing;
  record_end(args.out);
  result = agree_on_memory(context_, Scratch(context_, 0), has_memory_);
  context_.end(Phase::finish);
  return result;
}

template <class Body>
void Recorder::in_chunks(std::size_t count, Body body) {
  Chunks(context_.pool, count, size_).each([&](auto, std::size_t begin, std::size_t end) {
    body(begin, end);
  });
}

void Recorder::pack(std::byte* records) {
  const Chunks chunks(context_.pool, route_.count, size_, packer_.thread_safe ? SIZE_MAX : 1);
  chunks.each([&](auto, std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += tuning::kPackItems) {
      const std::size_t last = std::min(end, first + tuning::kPackItems);
      packer_.pack(first, last, records, size_);
      set_tags(records, {first, last}, first);
    }
  });
}

void Recorder::record_level(const Level& level, std::span<const Cut> cuts, std::byte* records) {
  Route::Hop& hop = route_.hops.at(route_.levels++);
  has_memory_ = has_memory_ && reserved([&] { hop.cuts.assign(cuts.begin(), cuts.end()); });
  allocate(hop.places, level.end.mine);
  for (const Slice& share : level.shares) {
    in_chunks(share.count, [&](std::size_t begin, std::size_t end) {
      const Stretch stretch{share.offset + begin, share.offset + end};
      if (!has_memory_) return set_tags(records, stretch, share.position + begin);
      retag(records, hop.places.data, stretch, share.position + begin);
    });
  }
  first_tag_ = static_cast<Index>(level.my_position);
}

void Recorder::record_end(const std::byte* records) {
  if (!allocate(route_.sources, route_.sorted_count)) return;
  in_chunks(route_.sorted_count, [&](std::size_t begin, std::size_t end) {
    const std::size_t size = size_;
    const Index first = first_tag_;
    Index* sources = route_.sources.data;
    for (std::size_t at = begin; at < end; ++at)
      sources[at] = load<Index>(records + tag_offset(at, size)) - first;
  });
}

bool Recorder::allocate(Indices& indices, std::size_t count) {
  if (lent_ != nullptr) {
    indices.data = std::exchange(lent_, lent_ + count);
    return has_memory_;
  }
  has_memory_ = has_memory_ && reserved([&] { indices.owned.reset(new Index[count]); });
  if (!has_memory_) return false;
  indices.data = indices.owned.get();
  context_.meter()->add(count * sizeof(Index));
  kept_bytes_ += count * sizeof(Index);
  return true;
}

void Recorder::set_tags(std::byte* records, Stretch stretch, std::uint64_t position) const {
  const std::size_t size = size_;
  auto tag = static_cast<Index>(position);
  for (std::size_t at = stretch.begin; at < stretch.end; ++at, ++tag)
    std::memcpy(records + tag_offset(at, size), &tag, sizeof tag);
}

// Notes where these records came from, and tags them with where they go.
void Recorder::retag(std::byte* records, Index* places, Stretch stretch,
                     std::uint64_t position) const {
  const std::size_t size = size_;
  const Index first = first_tag_;
  const auto place_of = [=](std::size_t at) {
    return places + (load<Index>(records + tag_offset(at, size)) - first);
  };
  auto tag = static_cast<Index>(position);
  for (std::size_t at = stretch.begin; at < stretch.end; ++at, ++tag) {
    __builtin_prefetch(place_of(std::min(at + tuning::kPermuteAhead, stretch.end - 1)), 1);
    *place_of(at) = static_cast<Index>(at);
    std::memcpy(records + tag_offset(at, size), &tag, sizeof tag);
  }
}

}  // namespace tidesort
