#include "sort/prefix.hpp"

#include <algorithm>
#include <bit>

#include "sort/scale.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

constexpr int kPrefixBits = 63;  // One short of a word, so that no shift is by a whole word.

std::size_t repeats_in(std::span<const Word> sorted) {
  std::size_t repeats = 0;
  for (std::size_t at = 1; at < sorted.size(); ++at)
    if (sorted[at - 1] == sorted[at]) ++repeats;
  return repeats;
}

// Boyer and Moore's vote, which finds the value that most keys have in one word if there is one.
Word majority_of(std::span<const Word> sample, std::size_t words, std::size_t index) {
  Word leader = 0;
  std::size_t lead = 0;
  for (std::size_t at = index; at < sample.size(); at += words) {
    if (lead == 0) leader = sample[at];
    lead = sample[at] == leader ? lead + 1 : lead - 1;
  }
  return leader;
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

void Prefix::fit(std::span<const Word> sample, std::span<Word> prefixes, const WordSorter& sorter) {
  const std::size_t words = key_.words();
  form_ = Form::top_word;
  for (std::size_t at = 0; at < prefixes.size(); ++at) prefixes[at] = sample[(at + 1) * words - 1];
  sorter.vector_sort(prefixes);
  if (words == 1 || repeats_in(prefixes) <= prefixes.size() / 2) return;
  fit_fields(sample, prefixes, sorter);
  if (copies_of_median(prefixes) <= prefixes.size() / 4) return;
  fit_difference(sample, prefixes);
  sorter.vector_sort(prefixes);
}

// Each field costs a read of every item. So once there are enough bits for the most buckets, more
// fields are added only while the sample has many ties.
void Prefix::fit_fields(std::span<const Word> sample, std::span<Word> prefixes,
                        const WordSorter& sorter) {
  constexpr int kEnoughBits = std::bit_width(tuning::kMostBuckets);
  const std::size_t words = key_.words();
  form_ = Form::fields;
  field_count_ = 0;
  for (int used = 0; field_count_ < words && used < kPrefixBits;) {
    const std::size_t index = words - 1 - field_count_;
    Extent extent;
    Word varying = 0;
    for (std::size_t at = index; at < sample.size(); at += words) {
      extent.add(sample[at]);
      varying |= sample[at] ^ sample[index];
    }
    const int steady = varying != 0 ? std::countr_zero(varying) : 0;
    const int bits = std::min(extent.bits() - steady, kPrefixBits - used);
    fields_[field_count_++] = {extent.low, extent.high, bits, extent.bits() - bits};
    used += bits;
    if (field_count_ < words && (bits == 0 || used < kEnoughBits)) continue;
    for (std::size_t at = 0; at < prefixes.size(); ++at) {
      prefixes[at] = 0;
      for (std::size_t field = 0; field < field_count_; ++field) {
        const Word word = sample[(at + 1) * words - 1 - field];
        prefixes[at] = prefixes[at] << fields_[field].bits | fields_[field].above(word, 0, 0);
      }
    }
    sorter.vector_sort(prefixes);
    if (repeats_in(prefixes) <= prefixes.size() / 8) return;
  }
}

void Prefix::fit_difference(std::span<const Word> sample, std::span<Word> prefixes) {
  const std::size_t words = key_.words();
  form_ = Form::difference;
  for (std::size_t word = 0; word < words; ++word)
    typical_[word] = majority_of(sample, words, word);
  for (std::size_t at = 0; at < prefixes.size(); ++at) {
    const std::span key = sample.subspan(at * words, words);
    std::size_t differing = words;
    while (differing > 0 && key[differing - 1] == typical_[differing - 1]) --differing;
    prefixes[at] = code_of({differing, differing > 0 ? key[differing - 1] : 0});
  }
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
    read_fields(items, out);
  }
}

void Prefix::read_fields(Items items, Word* out) const {
  std::array<Word, tuning::kBlockItems> words;
  const std::size_t count = items.count;
  std::fill_n(out, count, 0);
  int rest_bits = 0;
  for (std::size_t index = field_count_; index-- > 0;) {
    const Field field = fields_[index];
    const Extent extent = key_.read(items, key_.words() - 1 - index, words.data());
    if (field.dropped == 0 && extent.low >= field.low && extent.high <= field.high) {
      // The usual case, in a loop that compiles to vector instructions.
      for (std::size_t at = 0; at < count; ++at) out[at] |= (words[at] - field.low) << rest_bits;
    } else {
      for (std::size_t at = 0; at < count; ++at)
        out[at] = field.above(words[at], out[at], rest_bits);
    }
    rest_bits += field.bits;
  }
}

}  // namespace tidesort
