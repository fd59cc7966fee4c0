// Makes a Key from the caller's description, and checks that.
#include <algorithm>
#include <bit>

#include "sort/key.hpp"

namespace tidesort {
namespace {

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
        "and unsigned integers and bytes up to 256",
        index, field.bytes);
  }
  const bool text = field.type == TIDESORT_BYTES;
  agreement.expect("%s%s%s%s%zu", index > 0 ? ", " : "key ",
                   field.descending != 0 ? "descending " : "",
                   is_big_endian(field) && !text ? "big-endian " : "", kTypes.at(field.type),
                   bytes_of(field) * (text ? 1 : 8));
}

}  // namespace

void each_column(const tidesort_field* fields, std::size_t count, Agreement& agreement,
                 const std::function<void(const tidesort_field&, Column)>& visit) {
  if (fields == nullptr || count == 0) return agreement.refuse("the key has %s", "no fields");
  const auto* next = reinterpret_cast<const std::byte*>(fields);
  for (std::size_t index = 0, all_columns = 0; index < count; ++index) {
    const auto& field = *reinterpret_cast<const tidesort_field*>(next);
    check_field(field, index, agreement);
    if (agreement.refused()) return;
    const std::size_t columns = (bytes_of(field) + sizeof(Word) - 1) / sizeof(Word);
    all_columns += columns;
    if (all_columns > TIDESORT_MAX_KEY_COLUMNS) {
      return agreement.refuse("the key has over 32 columns of up to 8 bytes: at least %zu",
                              all_columns + (count - 1 - index));
    }
    const bool big_endian = is_big_endian(field);
    const int type = field.type == TIDESORT_BYTES ? TIDESORT_UNSIGNED : field.type;
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t offset = (big_endian ? column : columns - 1 - column) * sizeof(Word);
      const std::size_t bytes = std::min(sizeof(Word), bytes_of(field) - offset);
      visit(field, {static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(bytes),
                    static_cast<std::uint8_t>(type), big_endian, field.descending != 0});
    }
    next += field.size;
  }
}

Key::Key(const tidesort_field* fields, std::size_t count, Extract extract, void* arg)
    : extract_(extract), arg_(arg) {
  set_fields(fields, count);
}

Key::Key(const tidesort_key* key) {
  const auto [type, big_endian, column_bytes, columns, offset, extract, arg] =
      key != nullptr ? *key : tidesort_key{};
  extract_ = extract;
  arg_ = arg;
  const std::size_t width = column_bytes > 0 ? column_bytes : sizeof(Word);
  // Unsigned little-endian columns are one long number. Any other column is a field of its own.
  const bool joined = type == TIDESORT_UNSIGNED && (big_endian == 0 || width == 1);
  if (type > TIDESORT_FLOAT || !std::has_single_bit(width) || width > sizeof(Word) ||
      columns > (joined ? TIDESORT_MAX_KEY_BYTES / width : TIDESORT_MAX_KEY_COLUMNS)) {
    checked_.refuse(
        "key type %d with %zu columns of %zu bytes is invalid; give unsigned (0), signed (1) or "
        "float (2) columns of 1, 2, 4 or 8 bytes, and at most 32, or 256 unsigned bytes",
        type, columns, width);
    return;
  }
  const std::size_t total = std::max<std::size_t>(columns, 1) * width;
  const std::size_t bytes = joined ? total : width;
  std::array<tidesort_field, TIDESORT_MAX_KEY_COLUMNS> fields;
  for (std::size_t index = 0; index < total / bytes; ++index) {
    const std::size_t at = (extract != nullptr ? 0 : offset) + total - (index + 1) * bytes;
    fields[index] = {
        sizeof(tidesort_field), type, joined ? 0 : big_endian, bytes, 0, at, nullptr, 0};
  }
  set_fields(fields.data(), total / bytes);
}

void Key::set_fields(const tidesort_field* fields, std::size_t count) {
  begin_ = TIDESORT_MAX_ITEM_BYTES;
  each_column(fields, count, checked_, [this](const tidesort_field& field, Column column) {
    if (field.offset >= TIDESORT_MAX_ITEM_BYTES) {
      checked_.refuse("a key at offset %zu does not fit in any item", field.offset);
    }
    if (column.offset == 0) checked_.expect(" at offset %zu", field.offset);
    column.offset += field.offset;
    begin_ = std::min(begin_, field.offset);
    end_ = std::max(end_, field.offset + bytes_of(field));
    columns_[words_++] = column;
  });
  const std::span columns = std::span(columns_).first(words_);
  std::ranges::reverse(columns);
  std::size_t bytes = 0;
  for (const Column column : columns) bytes += column.bytes;
  adjacent_ = bytes == end_ - begin_;
  whole_words_ = bytes == words_ * sizeof(Word) && std::ranges::all_of(columns, [&](Column column) {
                   return column.is_integer() && column.flipped_bits() == flipped_bits();
                 });
}

void Key::check(std::size_t item_bytes, Agreement& agreement) const {
  agreement.include(checked_);
  if (extract_ != nullptr) agreement.expect(" %s", "from a callback");
  const std::size_t room = extract_ != nullptr ? TIDESORT_MAX_KEY_BYTES : item_bytes;
  if (end_ > room) {
    agreement.refuse("a key of %zu bytes at offset %zu does not fit in %zu bytes", end_ - begin_,
                     begin_, room);
  }
}

}  // namespace tidesort
