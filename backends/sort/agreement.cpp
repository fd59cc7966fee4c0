#include "sort/agreement.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "sort/scramble.hpp"
#include "sort/tree.hpp"

namespace tidesort {

void Agreement::append(const Text& more) {
  const std::string_view text = more.data();
  const std::size_t used = std::strlen(text_.data());
  text.copy(&text_[used], text_.size() - 1 - used);
  for (const char letter : text) hash_ = scramble(hash_ + static_cast<unsigned char>(letter));
}

void Agreement::include(const Agreement& part) {
  if (part.refused()) refuse("%s", part.text_.data());
  if (!refused()) append(part.text_);
  hash_ += part.hash_;
}

void Agreement::check_array(const char* name, const void* data, std::size_t count,
                            std::size_t item_bytes) {
  // No array is larger, and sizes computed from it cannot overflow.
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 48;
  if (item_bytes > 0 && count > kMostBytes / item_bytes) {
    refuse("%zu %s cannot be in memory; is the count negative?", count, name);
  }
  if (count > 0 && data == nullptr) {
    refuse("there is no array of %zu %s: it is null, or too short", count, name);
  }
}

SortResult Agreement::settle(Transport& transport) const {
  return Tree::of_all(transport).allreduce(of_rank(transport.rank()), join).result();
}

Agreement Agreement::of_rank(int rank) const {
  Agreement named = *this;
  named.rank_ = rank;
  if (status_ == TIDESORT_BAD_ARGUMENT) named.text_ = text_of("rank %d: %s", rank, text_.data());
  return named;
}

Agreement Agreement::join(Agreement lower, const Agreement& higher) {
  if (higher.refused()) return lower.refused() ? lower : higher;
  if (lower.hash_ == higher.hash_) return lower;
  // Two long descriptions do not fit in a message, so show them from near their first difference.
  const auto same = std::ranges::mismatch(lower.text_, higher.text_).in1 - lower.text_.begin();
  const auto from = same > 80 ? same - 60 : 0;
  const char* cut = from > 0 ? "..." : "";
  lower.fail(TIDESORT_MISMATCH, "ranks disagree: rank %d has %s%.100s; rank %d has %s%.100s",
             lower.rank_, cut, &lower.text_[from], higher.rank_, cut, &higher.text_[from]);
  return lower;
}

SortResult Agreement::result() const {
  SortResult result{status_, {}};
  if (refused()) reserved([&] { result.message = text_.data(); });
  return result;
}

}  // namespace tidesort
