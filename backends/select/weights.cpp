#include "select/weights.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "order/fields.hpp"

namespace tidesort {
namespace {

bool is_plain_number(const tidesort_field& field) {
  const std::size_t bytes = bytes_of(field);
  if (field.big_endian != 0 || !std::has_single_bit(bytes) || bytes > sizeof(Word)) return false;
  if (field.type == TIDESORT_FLOAT) return bytes >= sizeof(float);
  return field.type == TIDESORT_UNSIGNED || field.type == TIDESORT_SIGNED;
}

}  // namespace

Weights::Weights(const tidesort_field* field, double unit, std::size_t count,
                 Agreement& agreement) {
  if (field == nullptr) return;
  if (!has_known_size(*field)) {
    agreement.refuse("the weights have the size %zu; set it to sizeof(tidesort_field)",
                     field->size);
    return;
  }
  if (!is_plain_number(*field)) {
    agreement.refuse(
        "the weights have the type %d and %zu bytes; give little-endian integers of 1, 2, 4 or 8 "
        "bytes, or floats of 4 or 8",
        field->type, field->bytes);
  }
  if (!std::isfinite(unit) || unit <= 0) {
    agreement.refuse("the unit of the weights is %g; it must be finite and positive", unit);
  }
  agreement.expect(", weights in units of %.17g", unit);
  agreement.check_array("weights", field->values, count, 1);
  values_ = static_cast<const std::byte*>(field->values);
  stride_ = stride_of(*field);
  type_ = field->type;
  bytes_ = static_cast<unsigned>(bytes_of(*field));
  unit_ = unit;
}

std::uint64_t Weights::total(std::size_t count, Agreement& agreement) const {
  if (!given() || agreement.refused()) return count;
  const double limit = unit_ * static_cast<double>(kTooManyPlaces);
  __uint128_t places = 0;
  for (std::size_t item = 0; item < count; ++item) {
    const double weight = weight_of(item);
    if (std::isnan(weight) || weight < 0 || weight >= limit) {
      agreement.refuse("weight %zu is %g; a weight must be at least 0, and below 2^62 units", item,
                       weight);
      return 0;
    }
    places += places_of(item);
  }
  return static_cast<std::uint64_t>(std::min<__uint128_t>(places, kTooManyPlaces));
}

}  // namespace tidesort
