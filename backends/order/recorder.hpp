// Sorts keys, and notes their route. The sort moves records: a packed key, and then a tag. The tag
// is the record's position among those that the ranks of a level hold, of which the low bits are
// enough to find it on its rank.
#pragma once

#include <cstddef>
#include <functional>

#include "order/fields.hpp"
#include "order/order.hpp"
#include "sort/sort.hpp"

namespace tidesort {

// Keys from any source, as unsigned numbers with the same order.
struct Packer {
  std::size_t words;  // In each key.
  bool thread_safe;
  // Called as Fields::pack is.
  std::function<void(std::size_t, std::size_t, std::byte*, std::size_t)> pack;
};

inline Packer packer_of(const Fields& fields) {
  return {fields.words(), true, [&fields](auto... range) { fields.pack(range...); }};
}

class Recorder {
 public:
  // The route must have its counts.
  Recorder(Context& context, Route& route, const Packer& packer);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { context_.meter()->remove(kept_bytes_); }

  // The arguments of the sort. `scratch` may be null.
  [[nodiscard]] SortArgs sort_args(std::byte* records, std::byte* scratch) const;

  // Local. What the sort takes, with the route's cuts among its tables.
  [[nodiscard]] SortNeeds needs(const Survey& survey) const;

  // Makes the route take its indices from here, one table after another, and not from the heap. The
  // last table is `Route::sources`, which may overlap the sort's scratch.
  void lend(Index* indices) { lent_ = indices; }

  // Collective. Fills the route, and leaves the sorted records in the output of `args`.
  SortResult record(const SortArgs& args);

 private:
  void pack(std::byte* records);
  void record_level(const Level& level, std::span<const Cut> cuts, std::byte* records);
  void record_end(const std::byte* records);
  template <class Body>
  void in_chunks(std::size_t count, Body body);
  bool allocate(Indices& indices, std::size_t count);
  void set_tags(std::byte* records, Stretch stretch, std::uint64_t position) const;
  void retag(std::byte* records, Index* places, Stretch stretch, std::uint64_t position) const;

  Context& context_;
  Route& route_;
  const Packer& packer_;
  std::size_t size_;
  Index* lent_ = nullptr;
  Index first_tag_ = 0;  // That of the first record on this rank.
  std::size_t kept_bytes_ = 0;
  // A rank without memory records nothing more, but goes on sorting and tagging for the others.
  bool has_memory_ = true;
};

// The bytes of a record for such keys.
inline std::size_t record_bytes(const Packer& packer) {
  return packer.words * sizeof(Word) + sizeof(Index);
}

// The bytes of the `cuts` that a route keeps of such a sort.
inline std::size_t cut_bytes(const SortNeeds& sort) {
  return sort.levels * (sort.parts + 1) * sizeof(Cut);
}

// The bytes of a route's `places`, for all its levels.
inline std::size_t place_bytes(const Route& route, int levels) {
  return (route.count + (levels - 1) * route.sorted_count) * sizeof(Index);
}

}  // namespace tidesort
