// The C, C++ and MP-sort interfaces, through the shared library.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>

#include "mpsort.h"
#include "tests/problem.hpp"
#include "tidesort.hpp"
#include "tidesort_verify.h"

namespace tidesort::test {
namespace {

using Handle = std::unique_ptr<tidesort_context, decltype(&tidesort_destroy)>;

Handle create(const tidesort_options& options = {}, MPI_Comm comm = MPI_COMM_WORLD) {
  tidesort_context* context = nullptr;
  EXPECT_EQ(tidesort_create(comm, &options, &context), TIDESORT_OK);
  return {context, tidesort_destroy};
}

void expect_c_sorts(const Problem& problem, tidesort_context* context) {
  expect_sorts(problem, [&](auto* in, auto count, auto* out, auto out_count) {
    EXPECT_EQ(
        tidesort_sort_into(context, in, count, out, out_count, problem.item_bytes, &problem.key),
        TIDESORT_OK);
  });
}

Problem random_records(std::size_t count) {
  Problem problem{16, {}, each_rank(count), {}, {}};
  problem.fill(8);
  return problem;
}

std::size_t key_bytes(const tidesort_key& key) {
  return std::max<std::size_t>(key.columns, 1) * (key.column_bytes > 0 ? key.column_bytes : 8);
}

// MP-sort's keys are unsigned, so a caller with a signed one flips its top bit.
void radix_of(const void* item, void* out, void* arg) {
  const auto& key = *static_cast<const tidesort_key*>(arg);
  const std::size_t bytes = key_bytes(key);
  std::memcpy(out, static_cast<const std::byte*>(item) + key.offset, bytes);
  if (key.type == TIDESORT_SIGNED) static_cast<std::byte*>(out)[bytes - 1] ^= std::byte{0x80};
}

void expect_mpsort_sorts(Problem problem) {
  expect_sorts(problem, [&](auto* in, auto count, auto* out, auto out_count) {
    mpsort_mpi_newarray(in, count, out, out_count, problem.item_bytes, radix_of,
                        key_bytes(problem.key), &problem.key, MPI_COMM_WORLD);
  });
}

template <class Number, std::size_t Columns, std::size_t ItemBytes>
bool sorted_in_cpp(const Problem& problem) {
  if (problem.item_bytes != ItemBytes) return false;
  using Item = std::array<std::byte, ItemBytes>;
  expect_sorts(problem, [&](auto* in, auto count, auto* out, auto out_count) {
    const auto key_of = [&](const Item& item) {
      return load<std::array<Number, Columns>>(&item[problem.key.offset]);
    };
    EXPECT_EQ(Sorter(MPI_COMM_WORLD)
                  .sort_into(std::span(reinterpret_cast<const Item*>(in), count),
                             std::span(reinterpret_cast<Item*>(out), out_count), key_of),
              TIDESORT_OK);
  });
  return true;
}

bool sorted_in_cpp(const Problem& p) {
  if (p.key.type == TIDESORT_FLOAT)
    return sorted_in_cpp<float, 1, 4>(p) || sorted_in_cpp<float, 1, 12>(p);
  if (p.key.type == TIDESORT_SIGNED) {
    return sorted_in_cpp<std::int64_t, 1, 8>(p) || sorted_in_cpp<std::int64_t, 1, 24>(p);
  }
  return sorted_in_cpp<Word, 1, 8>(p) || sorted_in_cpp<Word, 1, 13>(p) ||
         sorted_in_cpp<Word, 1, 16>(p) || sorted_in_cpp<Word, 2, 40>(p);
}

TEST(Library, HardCasesThroughEveryInterface) {
  const Handle context = create();
  for (const auto& [name, problem] : hard_cases()) {
    SCOPED_TRACE(name);
    expect_c_sorts(problem, context.get());
    EXPECT_TRUE(sorted_in_cpp(problem));
    if (problem.key.type != TIDESORT_FLOAT) expect_mpsort_sorts(problem);
  }
}

TEST(Library, MpsortTakesKeysOfAnyLength) {
  for (const std::size_t rsize : {1, 2, 3, 4, 12, 24, 33, 256}) {
    Problem problem{rsize + 3, {0, 0, 1, rsize, 2, nullptr, nullptr}, each_rank(200), {}, {}};
    problem.fill(rsize, [&](auto, std::byte* item) {
      for (std::byte& each : std::span(item + 2, rsize)) each &= std::byte{0x81};
    });
    expect_mpsort_sorts(problem);
  }
}

TEST(Library, AWrongKeyIsRefused) {
  const Handle context = create();
  const auto expect_refused = [&](tidesort_key key, const char* cause) {
    EXPECT_EQ(tidesort_sort(context.get(), nullptr, 0, 300, &key), TIDESORT_BAD_ARGUMENT);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, tidesort_message(context.get()));
  };
  expect_refused({TIDESORT_BYTES, 0, 8, 1, 0, nullptr, nullptr}, "key type 3");
  expect_refused({-1, 0, 8, 1, 0, nullptr, nullptr}, "type -1");
  expect_refused({TIDESORT_UNSIGNED, 0, 3, 1, 0, nullptr, nullptr}, "of 3 bytes");
  expect_refused({TIDESORT_FLOAT, 0, 1, 1, 0, nullptr, nullptr}, "floats 2, 4 or 8");
  expect_refused({TIDESORT_SIGNED, 0, 1, 33, 0, nullptr, nullptr}, "33 columns");
  expect_refused({TIDESORT_UNSIGNED, 0, 1, 257, 0, nullptr, nullptr}, "257 columns");
  expect_refused({TIDESORT_UNSIGNED, 0, 8, SIZE_MAX / 8 + 2, 0, nullptr, nullptr}, "is invalid");
  expect_refused({TIDESORT_SIGNED, 0, 8, 2, 285, nullptr, nullptr}, "16 bytes at offset 285");
  expect_refused({TIDESORT_SIGNED, 0, 8, 2, SIZE_MAX - 7, nullptr, nullptr}, "does not fit");
}

TEST(Library, RanksThatDisagreeAreShownWhere) {
  if (world().size() == 1) GTEST_SKIP() << "it takes two ranks to disagree";
  const Handle context = create();
  std::vector fields(
      32, tidesort_field{sizeof(tidesort_field), TIDESORT_SIGNED, 0, 8, 0, 0, nullptr, 0});
  const auto sort_with_descending = [&](std::size_t index) {
    std::vector mine = fields;
    if (world().rank() == 0) mine[index].descending = 1;
    return tidesort_sort_by(context.get(), nullptr, 0, nullptr, 0, 8, mine.data(), 32, nullptr,
                            nullptr);
  };
  EXPECT_EQ(sort_with_descending(31), TIDESORT_MISMATCH);
  EXPECT_EQ(sort_with_descending(10), TIDESORT_MISMATCH);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "descending int64", tidesort_message(context.get()));
}

TEST(Library, RadixSortIsLocalAndStable) {
  std::array<std::uint8_t, 8> items{3, 'a', 1, 'b', 3, 'c', 1, 'd'};
  tidesort_key key{0, 0, 1, 1, 0, nullptr, nullptr};
  if (world().rank() != 0) return;
  radix_sort(items.data(), 4, 2, radix_of, 1, &key);
  EXPECT_EQ(items, (std::array<std::uint8_t, 8>{1, 'b', 1, 'd', 3, 'a', 3, 'c'}));
}

TEST(Library, MpsortRemembersHintsAndReportsItsTimers) {
  mpsort_mpi_set_options(MPSORT_REQUIRE_GATHER_SORT | MPSORT_DISABLE_SPARSE_ALLTOALLV);
  mpsort_mpi_unset_options(MPSORT_DISABLE_SPARSE_ALLTOALLV);
  EXPECT_NE(mpsort_mpi_has_options(MPSORT_REQUIRE_GATHER_SORT), 0);
  EXPECT_EQ(mpsort_mpi_has_options(MPSORT_DISABLE_SPARSE_ALLTOALLV), 0);
  const auto report = [] {
    testing::internal::CaptureStdout();
    mpsort_mpi_report_last_run();
    return testing::internal::GetCapturedStdout();
  };
  mpsort_setup_timers(512);
  expect_mpsort_sorts(random_records(100));
  EXPECT_NE(report().find("Exchange: "), std::string::npos);
  mpsort_free_timers();
  EXPECT_EQ(report(), "");
}

TEST(Aborts, MpsortNamesTheCallAndTheCause) {
  std::array<Word, 3> items{};
  tidesort_key key{};
  mpsort_mpi_newarray(items.data(), 2, items.data(), 3, 8, radix_of, 8, &key, MPI_COMM_WORLD);
  std::puts("returned");
}

TEST(Library, CppReadsMembersAndBareNumbersInPlace) {
  struct Particle {
    char tag;
    double mass;
    std::array<std::int16_t, 2> cell;
  };
  Sorter sorter(MPI_COMM_SELF);
  std::array<Particle, 3> particles{{{'a', 2, {5, -1}}, {'b', -3, {0, 1}}, {'c', 0.5, {4, -1}}}};
  const auto tags = [&] {
    return std::string{particles[0].tag, particles[1].tag, particles[2].tag};
  };
  EXPECT_EQ(sorter.sort(std::span(particles), &Particle::mass), TIDESORT_OK);
  EXPECT_EQ(tags(), "bca");
  EXPECT_EQ(sorter.sort(std::span(particles), &Particle::cell), TIDESORT_OK);
  EXPECT_EQ(tags(), "cab");
  std::array numbers{4, -9, 0};
  EXPECT_EQ(sorter.sort(std::span(numbers)), TIDESORT_OK);
  EXPECT_EQ(numbers, (std::array{-9, 0, 4}));
  EXPECT_EQ(sorter.sort_into(std::span(numbers), std::span(numbers).first(2)), TIDESORT_MISMATCH);
  EXPECT_STREQ(sorter.message(), "the ranks bring 3 items in all, but ask for 2");
  EXPECT_EQ(Sorter(MPI_COMM_NULL).sort(std::span(numbers)), TIDESORT_MPI_ERROR);
}

TEST(Library, SortingIntoLeavesTheInput) {
  const Problem problem = random_records(3000);
  Bytes in = problem.my_input();
  Bytes out(in.size());
  tidesort_sort_into(create().get(), in.data(), 3000, out.data(), 3000, 16, nullptr);
  EXPECT_TRUE(in == problem.my_input());
  EXPECT_TRUE(out == problem.my_output());
}

TEST(Library, SortsOnASubcommunicatorInItsOwnRankOrder) {
  const int rank = world().rank();
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  int mine = rank;
  EXPECT_EQ(Sorter(half).sort(std::span(&mine, 1)), TIDESORT_OK);
  int place = 0;
  MPI_Comm_rank(half, &place);
  EXPECT_EQ(mine, 2 * place + rank % 2);
  MPI_Comm_free(&half);
}

TEST(Library, TheCallersMessagesAreLeftAlone) {
  const int rank = world().rank();
  const int next = (rank + 1) % world().size();
  const auto sort_every_way = [] {
    expect_c_sorts(random_records(500), create().get());
    expect_mpsort_sorts(random_records(500));
    const tidesort_expectation nothing{};
    EXPECT_EQ(tidesort_verify(MPI_COMM_WORLD, nullptr, 0, 8, nullptr, &nothing, nullptr),
              TIDESORT_OK);
  };
  int got = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  sort_every_way();
  MPI_Send(&next, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(got, rank);

  got = -1;
  MPI_Isend(&next, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &request);
  sort_every_way();
  MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(got, rank);
  MPI_Barrier(MPI_COMM_WORLD);
}

struct Arena {
  Bytes memory;
  int taken = 0;
  int returned = 0;

  tidesort_allocator allocator() {
    return {[](std::size_t bytes, void* arg) -> void* {
              auto& arena = *static_cast<Arena*>(arg);
              if (bytes >= arena.memory.size()) return nullptr;
              ++arena.taken;
              return &arena.memory[arena.memory.size() - bytes];
            },
            [](void*, std::size_t, void* arg) { ++static_cast<Arena*>(arg)->returned; }, this};
  }
};

TEST(Library, ScratchComesFromTheCallersAllocator) {
  const Problem problem = random_records(1000);
  Arena arena{Bytes(16 * 1000 + 101)};
  const tidesort_options options{0, 0, 0, arena.allocator(), 0};
  const Handle context = create(options);
  expect_c_sorts(problem, context.get());
  mpsort_use_tidesort_options(&options);
  expect_mpsort_sorts(problem);
  mpsort_use_tidesort_options(nullptr);
  EXPECT_EQ(arena.taken, 2);

  if (world().rank() == world().size() / 2) arena.memory.clear();
  Bytes items = problem.my_input();
  EXPECT_EQ(tidesort_sort(context.get(), items.data(), 1000, 16, nullptr), TIDESORT_NO_MEMORY);
  EXPECT_EQ(tidesort_message(context.get()), "rank " + std::to_string(world().size() / 2) +
                                                 " could not get 16064 bytes of scratch memory");
  EXPECT_TRUE(items == problem.my_input());
  EXPECT_EQ(arena.returned, arena.taken);
}

TEST(Library, CallbacksStayOnTheCallingThread) {
  if (world().size() > 2) GTEST_SKIP() << "local work does not depend on the ranks";
  struct Watch {
    std::thread::id caller = std::this_thread::get_id();
    bool strayed = false;
  } watch;
  Problem problem = random_records(140000);
  problem.key.arg = &watch;
  problem.key.extract = [](const void* item, void* key, void* arg) {
    auto& seen = *static_cast<Watch*>(arg);
    if (std::this_thread::get_id() != seen.caller) seen.strayed = true;
    store(static_cast<std::byte*>(key),
          load<Word>(static_cast<const std::byte*>(item)) & 0xff000000000000ff);
  };
  expect_c_sorts(problem, create({0, 4, 0, {}, 0}).get());
  EXPECT_FALSE(watch.strayed);
}

TEST(Library, AHundredThousandSortsLeakNothing) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer holds freed memory back";
#endif
  if (world().size() != 2 && world().size() != 1) GTEST_SKIP() << "ranks that share cores are slow";
  const auto next_communicator = [] {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    const MPI_Fint handle = MPI_Comm_c2f(comm);
    MPI_Comm_free(&comm);
    return handle;
  };
  const auto sort_often = [](int times) {
    tidesort_key key{};
    for (int time = 0; time < times; ++time) {
      std::array<Word, 4> items{9, static_cast<Word>(time), 5, 7};
      mpsort_mpi(items.data(), items.size(), 8, radix_of, 8, &key, MPI_COMM_WORLD);
    }
  };
  sort_often(1000);
  const MPI_Fint communicator = next_communicator();
  const std::size_t heap = mallinfo2().uordblks;
  sort_often(100000);
  EXPECT_LE(mallinfo2().uordblks, heap + 500000) << "a leak of one block per sort would be 3 MB";
  EXPECT_EQ(next_communicator(), communicator);
}

TEST(Large, Over2GiBThroughTheLibrary) {
  using Item = std::array<Word, 128>;
  constexpr std::size_t kCount = 2'200'000;
  std::vector<Item> items(kCount);
  const std::size_t in_count = world().rank() == 0 ? kCount : 0;
  for (const bool in_cpp : {true, false}) {
    for (std::size_t index = 0; index < in_count; ++index) items[index].fill(kCount - index);
    tidesort_key key{};
    const std::span all(items);
    if (in_cpp) {
      EXPECT_EQ(Sorter(MPI_COMM_WORLD)
                    .sort_into(all.first(in_count), all.subspan(in_count),
                               [](const Item& item) { return item[0]; }),
                TIDESORT_OK);
    } else {
      mpsort_mpi_newarray(items.data(), in_count, items.data(), kCount - in_count, sizeof(Item),
                          radix_of, 8, &key, MPI_COMM_WORLD);
    }
    std::size_t wrong = 0;
    for (std::size_t index = in_count; index < kCount; ++index) {
      wrong += std::exchange(items[index].back(), 0) != index + 1 ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
  }
}

}  // namespace
}  // namespace tidesort::test
