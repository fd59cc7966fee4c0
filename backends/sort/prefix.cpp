#include "sort/prefix.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "sort/scale.hpp"

namespace tidesort {
namespace {

constexpr int kPrefixBits = 63;  // One short of a word, so that no shift is by a whole word.
constexpr int kEnoughBits = std::bit_width(tuning::kMostBuckets);

std::size_t repeats_in(std::span<const Word> sorted) {
  std::size_t repeats = 0;
  for (std::size_t at = 1; at < sorted.size(); ++at)
    if (sorted[at - 1] == sorted[at]) ++repeats;
  return repeats;
}

// Calls body(value, copies) for each common value of the sorted words.
template <class Body>
void each_common(std::span<const Word> sorted, Body body) {
  for (std::size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    while (end < sorted.size() && sorted[end] == sorted[begin]) ++end;
    if (end - begin > 1 + sorted.size() / tuning::kCommonValueShare)
      body(sorted[begin], end - begin);
  }
}

// Whether the sorted words tell enough keys apart that the rest of each key need not be read.
bool is_enough(std::span<const Word> sorted) {
  std::size_t common = 0;
  each_common(sorted, [&](Word, std::size_t copies) { common += copies; });
  return repeats_in(sorted) <= sorted.size() / 2 && common <= sorted.size() / 4;
}

// A value that over a quarter of the words have, or else their median. So at most three quarters of
// them lie to one side of it.
Word typical_of(std::span<const Word> sorted) {
  Word typical = sorted[sorted.size() / 2];
  std::size_t most = sorted.size() / 4;
  each_common(sorted, [&](Word value, std::size_t copies) {
    if (copies <= most) return;
    typical = value;
    most = copies;
  });
  return typical;
}

}  // namespace

std::size_t copies_of_median(std::span<const Word> sorted) {
  const auto [begin, end] =
      std::equal_range(sorted.begin(), sorted.end(), sorted[sorted.size() / 2]);
  return end - begin;
}

// Puts this field above the less significant ones. A word that the field cannot hold exactly
// overrides them, which keeps the prefixes in order.
inline Word Prefix::Field::above(Word word, Word rest, int rest_bits) const {
  if (word - low > high - low) [[unlikely]] {
    return word < low ? 0 : (Word{1} << (bits + rest_bits)) - 1;
  }
  const bool exact = ((word - low) & ((Word{1} << dropped) - 1)) == 0;
  return ((word - low) >> dropped << rest_bits) | (exact ? rest : (Word{1} << rest_bits) - 1);
}

// Puts a field of these words above the `rest_bits` that `out` has. A common value has an odd code,
// and keeps those bits. Any other word has the even code between, and its own leading bits below.
void Prefix::add_field(const Field& field, std::span<const Word> words, Extent extent,
                       int rest_bits, Word* out) const {
  const Field copy = field;  // It cannot be aliased, so it stays in registers.
  if (copy.commons > 0) {
    const std::span common = std::span(common_).subspan(copy.first_common, copy.commons);
    const int shift = std::max(Extent{copy.low, copy.high}.bits() - rest_bits, 0);
    for (const Word word : words) {
      Word code = 0;
      for (const Word value : common) code += Word{word > value} + Word{word >= value};
      const Word own = (std::clamp(word, copy.low, copy.high) - copy.low) >> shift;
      // A mask, since a branch would often be mispredicted.
      *out = code << rest_bits | (own ^ ((own ^ *out) & -(code & 1)));
      ++out;
    }
  } else if ((copy.dropped == 0 || rest_bits == 0) && extent.low >= copy.low &&
             extent.high <= copy.high) {
    // The usual case, in a loop that compiles to vector instructions.
    for (const Word word : words) *out++ |= (word - copy.low) >> copy.dropped << rest_bits;
  } else {
    for (const Word word : words) {
      *out = copy.above(word, *out, rest_bits);
      ++out;
    }
  }
}

// Writes `count` prefixes, at most kBlockItems. read(index, words) is as `Key::read`.
template <class Read>
void Prefix::join_fields(std::size_t count, Read read, Word* out) const {
  std::array<Word, tuning::kBlockItems> words;
  std::fill_n(out, count, 0);
  int rest_bits = padding_;
  for (std::size_t index = field_count_; index-- > 0;) {
    const Extent extent = read(key_.words() - 1 - index, words.data());
    add_field(fields_[index], std::span(words).first(count), extent, rest_bits, out);
    rest_bits += fields_[index].bits;
  }
}

void Prefix::fit(std::span<const Word> sample, std::span<Word> prefixes, const WordSorter& sorter) {
  const std::size_t words = key_.words();
  form_ = Form::top_word;
  for (std::size_t at = 0; at < prefixes.size(); ++at) prefixes[at] = sample[(at + 1) * words - 1];
  sorter.vector_sort(prefixes);
  if (words == 1 || is_enough(prefixes)) return;
  fit_fields(sample, prefixes, sorter);
  if (copies_of_median(prefixes) <= prefixes.size() / 4) return;
  fit_difference(sample, prefixes, sorter);
}

// The field of a word with these values in the sample, in at most `room` bits.
Prefix::Field Prefix::fit_field(std::span<const Word> sorted, int room, bool last) {
  const Extent extent{sorted.front(), sorted.back()};
  Word varying = 0;
  for (const Word word : sorted) varying |= word ^ extent.low;
  const int wanted = extent.bits() - (varying != 0 ? std::countr_zero(varying) : 0);
  Field field{extent.low, extent.high, std::min(wanted, room), 0, common_count_, 0};
  if (!last && wanted > room / 2 && room > kEnoughBits) {
    each_common(sorted, [&](Word value, std::size_t) {
      if (common_count_ < common_.size()) common_[common_count_++] = value;
    });
    field.commons = common_count_ - field.first_common;
    if (field.commons > 0) field.bits = static_cast<int>(std::bit_width(2 * field.commons));
  }
  field.dropped = extent.bits() - field.bits;
  return field;
}

// Each field costs a read of every item. So once there are enough bits for the most buckets, more
// fields are added only while the sample has many ties.
void Prefix::fit_fields(std::span<const Word> sample, std::span<Word> prefixes,
                        const WordSorter& sorter) {
  const std::size_t words = key_.words();
  const auto read_sample = [&](std::size_t first, std::size_t count, std::size_t index, Word* out) {
    Extent extent;
    for (std::size_t at = 0; at < count; ++at)
      extent.add(out[at] = sample[(first + at) * words + index]);
    return extent;
  };
  form_ = Form::fields;
  field_count_ = common_count_ = 0;
  for (int used = 0; field_count_ < words && used < kPrefixBits;) {
    const std::size_t index = words - 1 - field_count_;
    read_sample(0, prefixes.size(), index, prefixes.data());
    sorter.vector_sort(prefixes);
    const Field& field = fields_[field_count_++] =
        fit_field(prefixes, kPrefixBits - used, index == 0);
    used += field.bits;
    padding_ = common_count_ > 0 ? kPrefixBits - used : 0;
    if (index > 0 && (field.bits == 0 || used < kEnoughBits)) continue;
    for (std::size_t first = 0; first < prefixes.size(); first += tuning::kBlockItems) {
      const std::size_t count = std::min(tuning::kBlockItems, prefixes.size() - first);
      join_fields(
          count, [&](auto... word) { return read_sample(first, count, word...); },
          &prefixes[first]);
    }
    sorter.vector_sort(prefixes);
    if (repeats_in(prefixes) <= prefixes.size() / 8) return;
  }
}

// Each word of the typical key is chosen among the keys that share its more significant words. So
// keys that differ never have the same prefix in over three quarters of the sample.
void Prefix::fit_difference(std::span<const Word> sample, std::span<Word> prefixes,
                            const WordSorter& sorter) {
  const std::size_t words = key_.words();
  form_ = Form::difference;
  std::bitset<tuning::kBucketSamples> differs;
  for (std::size_t word = words; word-- > 0;) {
    std::size_t alike = 0;
    for (std::size_t at = 0; at < prefixes.size(); ++at) {
      if (!differs[at]) prefixes[alike++] = sample[at * words + word];
    }
    sorter.vector_sort(prefixes.first(alike));
    typical_[word] = typical_of(prefixes.first(alike));
    for (std::size_t at = 0; at < prefixes.size(); ++at) {
      if (sample[at * words + word] != typical_[word]) differs.set(at);
    }
  }
  for (std::size_t at = 0; at < prefixes.size(); ++at) {
    const std::span key = sample.subspan(at * words, words);
    std::size_t differing = words;
    while (differing > 0 && key[differing - 1] == typical_[differing - 1]) --differing;
    prefixes[at] = code_of({differing, differing > 0 ? key[differing - 1] : 0});
  }
  sorter.vector_sort(prefixes);
}

// An offset-value code. The typical key is in the middle, and a key lies further from it the more
// significant the word in which it first differs. Below that comes the logarithm of the
// difference, in which small differences keep all their bits.
Word Prefix::code_of(Key::Difference difference) const {
  constexpr Word kMiddle = Word{1} << 63;
  if (difference.words == 0) return kMiddle;
  const Word typical = typical_[difference.words - 1];
  const bool less = difference.word < typical;
  const Word gap = less ? typical - difference.word : difference.word - typical;
  const Word distance = Word{difference.words} << kLogBits | log_of(gap);
  return less ? kMiddle - distance : kMiddle + distance;
}

void Prefix::read(Items items, Word* out) const {
  if (form_ == Form::top_word) {
    key_.read(items, key_.words() - 1, out);
  } else if (form_ == Form::difference) {
    for (std::size_t at = 0; at < items.count; ++at) {
      out[at] = code_of(key_.difference(items[at], typical_.data()));
    }
  } else {
    join_fields(
        items.count, [&](auto... word) { return key_.read(items, word...); }, out);
  }
}

}  // namespace tidesort
