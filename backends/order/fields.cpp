#include "order/fields.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "order/sized.hpp"

namespace tidesort {
namespace {

std::size_t bytes_of(const tidesort_field& field) {
  return field.bytes > 0 ? field.bytes : sizeof(Word);
}

std::size_t columns_of(const tidesort_field& field) {
  return (bytes_of(field) + sizeof(Word) - 1) / sizeof(Word);
}

bool is_big_endian(const tidesort_field& field) {
  return (field.big_endian != 0 || field.type == TIDESORT_BYTES) && bytes_of(field) > 1;
}

bool has_valid_width(const tidesort_field& field) {
  const std::size_t bytes = bytes_of(field);
  const bool number = std::has_single_bit(bytes) && bytes <= sizeof(Word);
  if (field.type == TIDESORT_SIGNED) return number;
  if (field.type == TIDESORT_FLOAT) return number && bytes > 1;
  return field.type == TIDESORT_TIME ? bytes == sizeof(Word) : bytes <= TIDESORT_MAX_KEY_BYTES;
}

void check_field(const tidesort_field& field, std::size_t index, Agreement& agreement) {
  constexpr std::array kTypes{"uint", "int", "float", "bytes", "time"};
  if (!has_known_size(field)) {
    return agreement.refuse("field %zu has the size %zu; set it to sizeof(tidesort_field)", index,
                            field.size);
  }
  if (field.type < TIDESORT_UNSIGNED || field.type > TIDESORT_TIME) {
    return agreement.refuse(
        "field %zu has the type %d, and not unsigned (0), signed (1), float (2), bytes (3) or time "
        "(4)",
        index, field.type);
  }
  if (!has_valid_width(field)) {
    return agreement.refuse(
        "field %zu has %zu bytes; signed integers take 1, 2, 4 or 8, floats 2, 4 or 8, times 8, "
        "and "
        "unsigned integers and bytes up to 256",
        index, field.bytes);
  }
  const bool text = field.type == TIDESORT_BYTES;
  agreement.expect("%s%s%s%s%zu", index > 0 ? ", " : "key ",
                   field.descending != 0 ? "descending " : "",
                   is_big_endian(field) && !text ? "big-endian " : "", kTypes.at(field.type),
                   bytes_of(field) * (text ? 1 : 8));
}

// Reads the values of one column, which may lie backwards in memory.
void read_column(const Key& column, const tidesort_field& field, std::size_t begin,
                 std::span<Word> out) {
  const auto stride =
      field.stride != 0 ? field.stride : static_cast<std::ptrdiff_t>(bytes_of(field));
  const auto lowest = static_cast<std::ptrdiff_t>(stride > 0 ? begin : begin + out.size() - 1);
  const std::byte* values = static_cast<const std::byte*>(field.values) + lowest * stride;
  column.read({values, out.size(), static_cast<std::size_t>(std::abs(stride))}, 0, out.data());
  if (stride < 0) std::ranges::reverse(out);
}

}  // namespace

Fields::Fields(const tidesort_field* fields, std::size_t count, Agreement& agreement) {
  if (fields == nullptr || count == 0) agreement.refuse("the key has %s", "no fields");
  const tidesort_field* field = fields;
  for (std::size_t index = 0; index < count && !agreement.refused(); ++index) {
    check_field(*field, index, agreement);
    if (agreement.refused()) return;
    if (count_ + columns_of(*field) > slots_.size()) {
      agreement.refuse(
          "with field %zu, the key has over 32 columns; a field takes one for every 8 bytes",
          index);
      return;
    }
    add(*field);
    field =
        reinterpret_cast<const tidesort_field*>(reinterpret_cast<const char*>(field) + field->size);
  }
}

void Fields::add(const tidesort_field& field) {
  const std::size_t columns = columns_of(field);
  const bool big_endian = is_big_endian(field);
  for (std::size_t index = 0; index < columns; ++index) {
    const std::size_t offset = (big_endian ? index : columns - 1 - index) * sizeof(Word);
    const std::size_t bytes = std::min(sizeof(Word), bytes_of(field) - offset);
    const int type = field.type == TIDESORT_BYTES ? TIDESORT_UNSIGNED : field.type;
    const bool shares = word_bytes_ + bytes <= sizeof(Word);
    const std::size_t word = count_ == 0 ? 0 : words() - (shares ? 1 : 0);
    word_bytes_ = (shares ? word_bytes_ : 0) + bytes;
    slots_[count_++] = {&field,
                        {static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(bytes),
                         static_cast<std::uint8_t>(type), big_endian, field.descending != 0},
                        word};
  }
}

Key Fields::key_in(std::size_t bytes, decltype(tidesort_key::extract) extract, void* arg,
                   Agreement& agreement) const {
  std::array<Column, TIDESORT_MAX_KEY_COLUMNS> columns{};
  std::size_t word = count_;
  for (const Slot& slot : slots()) {
    const std::size_t offset = slot.field->offset;
    if (offset > bytes || bytes_of(*slot.field) > bytes - offset) {
      agreement.refuse("a field of %zu bytes at offset %zu does not fit in %zu bytes",
                       bytes_of(*slot.field), offset, bytes);
    }
    if (slot.column.offset == 0) agreement.expect(", at %zu", offset);
    columns[--word] = slot.column;
    columns[word].offset += offset;
  }
  return Key(std::span(columns).first(count_), extract, arg);
}

void Fields::check_values(std::size_t count, Agreement& agreement) const {
  for (const Slot& slot : slots())
    agreement.check_array("values for a field of the key", slot.field->values, count, 1);
}

void Fields::pack(std::size_t begin, std::size_t end, std::byte* records,
                  std::size_t record_bytes) const {
  std::array<Word, tuning::kPackItems> words;
  std::array<Word, tuning::kPackItems> values;
  const std::size_t count = end - begin;
  for (std::size_t index = 0; index < count_; ++index) {
    const auto& [field, column, word] = slots_[index];
    const bool first = index == 0 || slots_[index - 1].word != word;
    read_column(Key({&column, 1}), *field, begin, std::span(first ? words : values).first(count));
    const int bits = 8 * column.bytes;
    for (std::size_t at = 0; !first && at < count; ++at) words[at] = words[at] << bits | values[at];
    if (index + 1 < count_ && slots_[index + 1].word == word) continue;
    std::byte* to = records + begin * record_bytes + (this->words() - 1 - word) * sizeof(Word);
    for (std::size_t at = 0; at < count; ++at)
      std::memcpy(to + at * record_bytes, &words[at], sizeof(Word));
  }
}

}  // namespace tidesort
