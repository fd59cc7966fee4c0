// A key's prefix is one word that stands for the whole key when its bucket is chosen. A greater key
// never has a lesser prefix. It is fitted to a sample, so that its bits tell typical keys apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/word_sort.hpp"
#include "tuning.hpp"

namespace tidesort {

// How many of the sorted words equal the middle one.
std::size_t copies_of_median(std::span<const Word> sorted);

class Prefix {
 public:
  explicit Prefix(const Key& key) : key_(key) {}

  // `sample` holds the words of at most kBucketSamples keys, one key after another. Writes their
  // prefixes, sorted.
  void fit(std::span<const Word> sample, std::span<Word> prefixes, const WordSorter& sorter);

  // Writes the prefixes of at most kBlockItems items.
  void read(Items items, Word* out) const;
  // Whether the prefix is just the key's most significant word.
  [[nodiscard]] bool is_top_word() const { return form_ == Form::top_word; }

 private:
  enum class Form : std::uint8_t {
    top_word,
    fields,      // The bits that vary in the sample, from several words.
    difference,  // Where the key first differs from a key that most others resemble, and how.
  };

  // What one key word adds to the prefix: its bits that vary, or, if those would leave no room for
  // the next word, its place among a few common values.
  struct Field {
    Word low, high;
    int bits;
    int dropped;                        // The low bits that do not fit, or do not vary.
    std::size_t first_common, commons;  // Its values in `common_`.

    [[nodiscard]] Word above(Word word, Word rest, int rest_bits) const;
  };

  [[nodiscard]] Field fit_field(std::span<const Word> sorted, int room, bool last);
  void add_field(const Field& field, std::span<const Word> words, Extent extent, int rest_bits,
                 Word* out) const;
  template <class Read>
  void join_fields(std::size_t count, Read read, Word* out) const;
  void fit_fields(std::span<const Word> sample, std::span<Word> prefixes, const WordSorter& sorter);
  void fit_difference(std::span<const Word> sample, std::span<Word> prefixes,
                      const WordSorter& sorter);
  [[nodiscard]] Word code_of(Key::Difference difference) const;

  const Key& key_;
  Form form_ = Form::top_word;
  std::size_t field_count_ = 0;
  std::array<Field, TIDESORT_MAX_KEY_COLUMNS> fields_;  // The most significant comes first.
  int padding_ = 0;  // The bits below the last field, for words that are not common.
  std::size_t common_count_ = 0;
  std::array<Word, tuning::kMostCommonValues> common_;
  KeyWords typical_;
};

}  // namespace tidesort
