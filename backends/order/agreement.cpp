#include "order/agreement.hpp"

#include <cstring>

#include "sort/scramble.hpp"
#include "sort/tree.hpp"

namespace tidesort {

void Agreement::append(std::string_view text) {
  const std::size_t used = std::strlen(call_.data());
  text.copy(&call_[used], call_.size() - 1 - used);
  for (const char letter : text) hash_ = scramble(hash_ + static_cast<unsigned char>(letter));
}

void Agreement::check_array(const char* name, const void* data, std::size_t count,
                            std::size_t item_bytes) {
  if (item_bytes > 0 && count > kMostBytes / item_bytes) {
    refuse("%zu %s cannot be in memory; is the count negative?", count, name);
  }
  if (count > 0 && data == nullptr) refuse("there is no array of %zu %s", count, name);
}

SortResult Agreement::settle(Transport& transport) const {
  struct Summary {
    int rank;
    Agreement call;
  };
  Summary mine{transport.rank(), *this};
  if (refused()) mine.call.error_.text = text_of("rank %d: %s", mine.rank, error_.text.data());
  Summary work{};
  const auto join = [](Summary lower, const Summary& higher) {
    RankError& error = lower.call.error_;
    error = RankError::first(error, higher.call.error_);
    if (error.status == TIDESORT_OK && lower.call.hash_ != higher.call.hash_) {
      error = {TIDESORT_MISMATCH,
               text_of("ranks disagree: rank %d has %s; rank %d has %s", lower.rank,
                       lower.call.call_.data(), higher.rank, higher.call.call_.data())};
    }
    return lower;
  };
  Tree(transport, {0, transport.size()}).allreduce<Summary>({&mine, 1}, {&work, 1}, join);
  return mine.call.error_.result();
}

}  // namespace tidesort
