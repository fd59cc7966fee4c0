// Runs a loop with wide vectors where the processor has them, in a binary that runs anywhere.
#pragma once

namespace tidesort {

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(Body body) {
  return body();
}
#endif

// Without AVX2, x86 cannot compare vectors of 64-bit words.
template <class Body>
auto vectorized(Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(body);
#endif
  return body();
}

}  // namespace tidesort
