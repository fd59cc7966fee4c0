// shmem_free is collective, so a rank that an exception takes out of step must not call it. The
// linker sends its calls here, to be counted.
#include <gtest/gtest.h>

#include <stdexcept>

#include "sort/sort.hpp"
#include "tests/problem.hpp"
#include "transport/shmem.hpp"

namespace {
int frees = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __real_shmem_free(void* block);
extern "C" void __wrap_shmem_free(void* block) {
  ++frees;
  __real_shmem_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tidesort::test {
namespace {

template <class Body>
int frees_in(Body body) {
  const int before = frees;
  try {
    body();
  } catch (const std::domain_error&) {  // NOLINT(bugprone-empty-catch)
  }
  return frees - before;
}

// Collective.
void sort_one_item(bool throws) {
  Word item = 0;
  auto* bytes = reinterpret_cast<std::byte*>(&item);
  Context context(*world().transport, {});
  context.on_layout = [](auto&&...) {};  // Without it, items that are in order take no scratch.
  context.on_phase_end = [throws](const PhaseEnd& end) {
    if (throws && end.phase == Phase::exchange) throw std::domain_error("planted");
  };
  sort(context, {{bytes, 1, sizeof item}, bytes, 1, Key(nullptr)});
}

TEST(Unwinding, ASortDoesNotFreeItsScratch) {
  EXPECT_EQ(frees_in([] { sort_one_item(false); }), 1);
  EXPECT_EQ(frees_in([] { sort_one_item(true); }), 0);
}

TEST(Unwinding, ATransportDoesNotFreeItsMailboxOrItsBuffer) {
  EXPECT_EQ(frees_in([] { const ShmemTransport transport; }), 2);
  const auto throws = [] {
    const ShmemTransport transport;
    throw std::domain_error("planted");
  };
  EXPECT_EQ(frees_in(throws), 0);
}

// Such a sort is in step with the other ranks, which wait for it in shmem_free.
TEST(Unwinding, AWholeSortInADestructorFreesItsScratch) {
  struct SortsAtExit {
    ~SortsAtExit() { sort_one_item(false); }
  };
  const auto throws_on_one_rank = [] {
    const SortsAtExit guard;
    if (world().rank() == 0) throw std::domain_error("planted");
  };
  EXPECT_EQ(frees_in(throws_on_one_rank), 1);
}

}  // namespace
}  // namespace tidesort::test
