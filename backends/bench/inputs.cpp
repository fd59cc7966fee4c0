#include "bench/inputs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <stdexcept>
#include <string_view>

#include "sort/scramble.hpp"

namespace tidesort::bench {
namespace {

using Word = std::uint64_t;

constexpr Word kKeySpace = Word{1} << 56;

Word hash56(Word value) { return scramble(value) >> 8; }

// One item's place in the input, and its stream of random numbers.
struct Draw {
  Word rank, ranks;
  Word position, total;  // Over all ranks.
  Word state;

  Word bits() { return hash56(state++); }
  // Uniform between 0 and 1, both excluded.
  double unit() { return (static_cast<double>(bits() >> 4) + 0.5) * 0x1p-52; }
};

// An input draws one word per key. This says how a wider key gets its other words.
enum class Width : std::uint8_t {
  random,   // The drawn word is the most significant, and the others are random.
  derived,  // The drawn word is the most significant, and the others are hashes of it.
  padded,   // The drawn word is the least significant, and the others never vary.
};

struct Input {
  std::string_view name;
  Width width;
  Word (*draw)(Draw&);
  bool redistributes = false;  // Whether ranks have uneven counts, which differ in and out.
};

Word gaussian(Draw& draw) {
  const double radius = std::sqrt(-2 * std::log(draw.unit()));
  const double normal = radius * std::cos(2 * std::numbers::pi * draw.unit());
  return kKeySpace / 2 + static_cast<std::int64_t>(normal * 0x1p50);
}

// A million distinct keys. The frequency of the k-th most common is proportional to about 1/k.
Word zipf(Draw& draw) { return hash56(static_cast<Word>(std::exp2(20 * draw.unit()))); }

// One item in a hundred is out of place.
Word almost_sorted(Draw& draw) {
  return draw.bits() % 100 == 0 ? draw.bits() % draw.total : draw.position;
}

// Each item is up to 100 places from where it belongs. Keys may tie.
Word jittered(Draw& draw) { return draw.position + draw.bits() % 101; }

// Each rank draws from one slice of the keys: the lower ranks from the odd slices, and the upper
// from the even.
Word staggered(Draw& draw) {
  const Word half = draw.ranks / 2;
  const Word slice = draw.rank < half ? 2 * draw.rank + 1 : 2 * (draw.rank - half);
  const Word width = kKeySpace / draw.ranks;
  return slice * width + draw.bits() % width;
}

// Halo numbers, with 32 items per halo on average. The size of halo h goes as about h^-0.9.
Word halos(Draw& draw) {
  const double count = 1 + static_cast<double>(draw.total) / 32;
  return static_cast<Word>(std::pow(1 + (std::pow(count, 0.1) - 1) * draw.unit(), 10));
}

// To add an input, give it a row here. The C++ tests then sort it too.
constexpr std::array kInputs{
    Input{"uniform", Width::random, [](Draw& draw) { return draw.bits(); }},
    Input{"gaussian", Width::random, gaussian},
    Input{"zipf", Width::derived, zipf},
    Input{"equal", Width::derived, [](Draw&) { return hash56(0); }},
    Input{"few-keys", Width::derived, [](Draw& draw) { return hash56(draw.bits() % 16); }},
    Input{"sorted", Width::random, [](Draw& draw) { return draw.position; }},
    Input{"reversed", Width::random, [](Draw& draw) { return draw.total - 1 - draw.position; }},
    Input{"almost-sorted", Width::random, almost_sorted},
    Input{"jittered", Width::random, jittered},
    Input{"staggered", Width::random, staggered},
    Input{"narrow", Width::padded, [](Draw& draw) { return kKeySpace / 2 + draw.bits() % 65536; }},
    Input{"halos", Width::random, halos},
    Input{"ragged", Width::random, [](Draw& draw) { return draw.bits(); }, true},
};

const Input& input_named(const std::string& name) {
  std::string names;
  for (const Input& input : kInputs) {
    if (input.name == name) return input;
    names += (names.empty() ? "" : ", ") + std::string(input.name);
  }
  throw std::invalid_argument("input is '" + name + "'; choose from " + names);
}

Word most_items(const Point& point) {
  return point.items_per_rank * (redistributes(point) ? 2 : 1);
}

}  // namespace

std::vector<std::string> input_names() {
  std::vector<std::string> names;
  names.reserve(kInputs.size());
  for (const Input& input : kInputs) names.emplace_back(input.name);
  return names;
}

void check_input_name(const std::string& name) { input_named(name); }

bool redistributes(const Point& point) { return input_named(point.input).redistributes; }

// For an input that redistributes, each three consecutive ranks divide their items among
// themselves, so no rank needs the other ranks' counts. One of the three has no input, and another
// no output.
RankCounts counts_of(const Point& point, int rank) {
  const Word n = point.items_per_rank;
  const int first = rank / 3 * 3;
  const int members = std::min(point.ranks - first, 3);
  const Word origin = rank * most_items(point);
  if (!redistributes(point) || members == 1) return {n, n, origin};
  const Word in = scramble(point.seed ^ scramble(first)) % (n + 1);
  const Word out = scramble(point.seed ^ scramble(first + 1)) % (n + 1);
  const std::array<RankCounts, 3> all_counts =
      members == 2
          ? std::array<RankCounts, 3>{{{0, n + out}, {2 * n, n - out}, {}}}
          : std::array<RankCounts, 3>{{{n + in, 0}, {0, n + out}, {2 * n - in, 2 * n - out}}};
  return {all_counts.at(rank - first).in_count, all_counts.at(rank - first).out_count, origin};
}

void make_input(const Point& point, int rank, const RankCounts& counts, std::byte* items) {
  const Input& input = input_named(point.input);
  const std::size_t words = point.key_bytes / sizeof(Word);
  const std::size_t drawn_word = input.width == Width::padded ? 0 : words - 1;
  Draw draw{static_cast<Word>(rank), static_cast<Word>(point.ranks), counts.first,
            point.items_per_rank * point.ranks, scramble(scramble(point.seed) + rank)};
  for (; draw.position < counts.first + counts.in_count;
       ++draw.position, items += point.item_bytes) {
    const Word drawn = input.draw(draw);
    for (std::size_t word = 0; word < words; ++word) {
      Word value = drawn;
      if (word != drawn_word) {
        value = input.width == Width::random    ? draw.bits()
                : input.width == Width::derived ? hash56(drawn + word)
                                                : hash56(word);
      }
      std::memcpy(items + word * sizeof value, &value, sizeof value);
    }
    Word payload = draw.position;
    for (std::size_t at = point.key_bytes; at < point.item_bytes; at += sizeof payload) {
      std::memcpy(items + at, &payload, std::min(sizeof payload, point.item_bytes - at));
      payload = scramble(payload ^ point.seed);
    }
  }
}

std::size_t origin_bytes(const Point& point) {
  const std::size_t room = std::min(sizeof(Word), point.item_bytes - point.key_bytes);
  const Word last = std::max<Word>(most_items(point) * point.ranks, 1) - 1;
  return static_cast<std::size_t>(std::bit_width(last)) <= 8 * room ? room : 0;
}

}  // namespace tidesort::bench
