#include "order/fields.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tuning.hpp"

namespace tidesort {
namespace {

// Reads the values of one column, which may lie backwards in memory.
void read_column(const Key& column, const tidesort_field& field, std::size_t begin,
                 std::span<Word> out) {
  const std::ptrdiff_t stride = stride_of(field);
  const auto lowest = static_cast<std::ptrdiff_t>(stride > 0 ? begin : begin + out.size() - 1);
  const std::byte* values = static_cast<const std::byte*>(field.values) + lowest * stride;
  column.stream({values, out.size(), static_cast<std::size_t>(std::abs(stride))}, 0, out.data());
  if (stride < 0) std::ranges::reverse(out);
}

}  // namespace

Fields::Fields(const tidesort_field* fields, std::size_t field_count, std::size_t count,
               Agreement& agreement) {
  each_column(fields, field_count, agreement, [this](const tidesort_field& field, Column column) {
    if (word_bytes_ + column.bytes > sizeof(Word)) {
      ++words_;
      word_bytes_ = 0;
    }
    word_bytes_ += column.bytes;
    slots_[count_++] = {&field, column, words_ - 1};
  });
  for (const Slot& slot : std::span(slots_).first(count_))
    agreement.check_array("values for a field of the key", slot.field->values, count, 1);
}

void Fields::read(std::size_t begin, std::size_t word, std::span<Word> out) const {
  std::array<Word, tuning::kPackItems> values;
  bool first = true;
  for (const auto& [field, column, from_top] : std::span(slots_).first(count_)) {
    if (from_top != words_ - 1 - word) continue;
    read_column(Key(column), *field, begin, first ? out : std::span(values).first(out.size()));
    const int bits = 8 * column.bytes;
    for (std::size_t at = 0; !first && at < out.size(); ++at)
      out[at] = out[at] << bits | values[at];
    first = false;
  }
}

void Fields::pack(std::size_t begin, std::size_t end, std::byte* records,
                  std::size_t record_bytes) const {
  std::array<Word, tuning::kPackItems> words;
  const std::size_t count = end - begin;
  for (std::size_t word = 0; word < words_; ++word) {
    read(begin, word, std::span(words).first(count));
    std::byte* to = records + begin * record_bytes + word * sizeof(Word);
    for (std::size_t at = 0; at < count; ++at)
      std::memcpy(to + at * record_bytes, &words[at], sizeof(Word));
  }
}

}  // namespace tidesort
