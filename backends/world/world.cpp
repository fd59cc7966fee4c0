#include "world/world.hpp"

#include <algorithm>

namespace tidesort {

std::string first_text(const World& world, std::string text) {
  std::size_t length = text.size();
  fold_value(world.fold, length, [](std::size_t& lower, std::size_t higher) {
    if (lower == 0) lower = higher;
  });
  if (length == 0) return {};
  text.resize(length);
  world.fold(std::as_writable_bytes(std::span(text)), [](auto lower, auto higher) {
    if (lower[0] == std::byte{0}) std::copy(higher.begin(), higher.end(), lower.begin());
  });
  return text;
}

}  // namespace tidesort
