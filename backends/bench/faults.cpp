#include "bench/faults.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/inputs.hpp"

namespace tidesort::bench {
namespace {

using Kind = Fault::Kind;

constexpr std::array<std::pair<std::string_view, Kind>, 8> kNames{{
    {"", Kind::none},
    {"swap", Kind::swap},
    {"drop", Kind::drop},
    {"duplicate", Kind::duplicate},
    {"payload", Kind::payload},
    {"unstable", Kind::unstable},
    {"crash", Kind::crash},
    {"hang", Kind::hang},
}};

// Collective. Returns the highest rank on which `able` is true, or -1.
int choose_rank(const World& world, bool able) {
  int chosen = able ? world.rank() : -1;
  fold_value(world.fold, chosen, [](int& lower, int higher) { lower = std::max(lower, higher); });
  return chosen;
}

// The faults that change two neighbours in the output.
struct PairFault {
  const Point& point;
  Kind kind;

  [[nodiscard]] bool suits(const std::byte* left, const std::byte* right) const {
    const bool same_key = std::memcmp(left, right, point.key_bytes) == 0;
    if (kind == Kind::duplicate) return std::memcmp(left, right, point.item_bytes) != 0;
    return same_key == (kind == Kind::unstable);
  }

  void apply(std::byte* left, std::byte* right) const {
    if (kind == Kind::duplicate) {
      std::copy_n(left, point.item_bytes, right);
    } else {
      std::swap_ranges(left, left + point.item_bytes, right);
    }
  }

  bool apply_inside_a_rank(const World& world, std::byte* items, std::size_t count) const {
    const std::size_t size = point.item_bytes;
    std::size_t right = 1;
    while (right < count && !suits(items + (right - 1) * size, items + right * size)) ++right;
    const int chosen = choose_rank(world, right < count);
    if (chosen == world.rank()) apply(items + (right - 1) * size, items + right * size);
    return chosen >= 0;
  }

  // In the fold, a range of ranks contributes four items: its first, its last, and a suitable pair
  // that straddles two ranks. Each is preceded by its owner's rank plus one, or by zero if absent.
  bool apply_between_ranks(const World& world, std::byte* items, std::size_t count) const {
    const std::size_t size = point.item_bytes;
    const std::size_t slot = sizeof(int) + size;
    enum : std::uint8_t { kFirst, kLast, kLeft, kRight };
    const auto owner = [&](auto offer, int which) { return load<int>(&offer[which * slot]) - 1; };
    const auto item = [&](auto offer, int which) { return &offer[which * slot + sizeof(int)]; };
    std::vector<std::byte> bytes(4 * slot);
    const std::span mine(bytes);
    for (const int which : {kFirst, kLast}) {
      if (count == 0) break;
      const int tag = world.rank() + 1;
      std::memcpy(&mine[which * slot], &tag, sizeof tag);
      std::copy_n(items + (which == kFirst ? 0 : count - 1) * size, size, item(mine, which));
    }
    world.fold(mine, [&](std::span<std::byte> lower, std::span<const std::byte> higher) {
      const auto take = [&](auto from, int which, int as) {
        std::copy_n(&from[which * slot], slot, &lower[as * slot]);
      };
      if (owner(higher, kFirst) < 0) return;
      if (owner(higher, kLeft) >= 0) {
        take(higher, kLeft, kLeft);
        take(higher, kRight, kRight);
      }
      if (owner(lower, kFirst) < 0) {
        take(higher, kFirst, kFirst);
      } else if (suits(item(lower, kLast), item(higher, kFirst))) {
        take(lower, kLast, kLeft);
        take(higher, kFirst, kRight);
      }
      take(higher, kLast, kLast);
    });
    if (owner(mine, kLeft) < 0) return false;
    apply(item(mine, kLeft), item(mine, kRight));
    if (owner(mine, kLeft) == world.rank()) {
      std::copy_n(item(mine, kLeft), size, items + (count - 1) * size);
    }
    if (owner(mine, kRight) == world.rank()) std::copy_n(item(mine, kRight), size, items);
    return true;
  }
};

Fault parse_flip(const Point& point) {
  constexpr std::array<std::string_view, 3> kPlaces{"memory", "send", "receive"};
  std::string words = point.inject;
  std::ranges::replace(words, ':', ' ');
  std::istringstream text(words);
  Fault fault{Kind::flip};
  std::string name;
  std::string place;
  text >> name >> fault.rank >> place >> fault.chance;
  const auto where = std::ranges::find(kPlaces, place) - kPlaces.begin();
  if (text.fail() || !text.eof() || fault.rank < 0 || fault.rank >= point.ranks ||
      where == std::ssize(kPlaces) || fault.chance <= 0 || fault.chance > 1) {
    throw std::invalid_argument("inject is '" + point.inject +
                                "'; give flip:RANK:WHERE:CHANCE, with a rank below " +
                                std::to_string(point.ranks) +
                                ", then memory, send or receive, and a chance above 0 and up to 1");
  }
  if (!is_tuned_sort(point)) throw std::invalid_argument("flip is for sorts by mpi and shmem");
  fault.where = static_cast<Fault::Where>(where);
  return fault;
}

}  // namespace

Fault parse_fault(const Point& point) {
  if (point.inject.starts_with("flip:")) return parse_flip(point);
  for (const auto& [name, kind] : kNames) {
    if (name == point.inject) return {kind, point.ranks - 1};
  }
  Fault fault{Kind::slow};
  std::istringstream text(point.inject);
  std::string name;
  char colon = 0;
  std::getline(text, name, ':');
  text >> fault.rank >> colon >> fault.factor;
  if (name != "slow" || colon != ':' || text.fail() || !text.eof() || fault.rank < 0 ||
      fault.rank >= point.ranks || fault.factor < 1) {
    throw std::invalid_argument(
        "inject is '" + point.inject +
        "'; choose from swap, drop, duplicate, payload, unstable, crash, "
        "hang, flip:RANK:WHERE:CHANCE, or slow:RANK:FACTOR with a rank below " +
        std::to_string(point.ranks) + " and a factor of at least 1");
  }
  return fault;
}

void stop_if_asked(const Fault& fault, int rank) {
  if (rank != fault.rank) return;
  if (fault.kind == Kind::crash) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::abort();
  }
  while (fault.kind == Kind::hang) pause();
}

const char* corrupt(const World& world, const Point& point, const Fault& fault, std::byte* items,
                    std::size_t& count) {
  const Kind kind = fault.kind;
  if (kind == Kind::payload && point.item_bytes == point.key_bytes)
    return "bare keys have no payload";
  if (kind == Kind::unstable && origin_bytes(point) == 0) {
    return "the items have no room for their origin";
  }
  if (kind == Kind::drop || kind == Kind::payload) {
    const int chosen = choose_rank(world, count > 0);
    if (chosen == world.rank() && kind == Kind::drop) --count;
    if (chosen == world.rank() && kind == Kind::payload) {
      items[count * point.item_bytes - 1] ^= std::byte{0x80};
    }
    return chosen >= 0 ? nullptr : "there are no items";
  }
  if (kind != Kind::swap && kind != Kind::duplicate && kind != Kind::unstable) return nullptr;
  const PairFault pair{point, kind};
  if (pair.apply_inside_a_rank(world, items, count) ||
      pair.apply_between_ranks(world, items, count)) {
    return nullptr;
  }
  return kind == Kind::swap        ? "no two keys differ"
         : kind == Kind::duplicate ? "no two items differ"
                                   : "no two keys are equal";
}

}  // namespace tidesort::bench
