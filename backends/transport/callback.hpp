// A callback that never allocates.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

namespace tidesort {

// Holds a copy of a lambda, which may capture a few references or numbers.
template <class Argument>
class Callback {
 public:
  template <class Lambda>
  Callback(Lambda lambda)  // NOLINT(google-explicit-constructor)
      : call_([](const std::byte* stored, const Argument& argument) {
          (*std::launder(reinterpret_cast<const Lambda*>(stored)))(argument);
        }) {
    static_assert(std::is_trivially_copyable_v<Lambda> && sizeof(Lambda) <= sizeof stored_);
    new (stored_.data()) Lambda(lambda);
  }

  void operator()(const Argument& argument) const { call_(stored_.data(), argument); }

 private:
  alignas(std::max_align_t) std::array<std::byte, 96> stored_{};
  void (*call_)(const std::byte*, const Argument&);
};

}  // namespace tidesort
