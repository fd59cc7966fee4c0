// Every rank runs every test. A test must not return early on one rank, so none uses ASSERT.
#include <gtest/gtest.h>

#include "tests/problem.hpp"

namespace {
tidesort::World* the_world = nullptr;
}

tidesort::World& tidesort::test::world() { return *the_world; }

int main(int argc, char** argv) {
  return tidesort::with_world(true, [&](tidesort::World& world) {
    the_world = &world;
    testing::GTEST_FLAG(brief) = world.rank() != 0;
    if (world.rank() != 0) testing::GTEST_FLAG(output) = "";
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
  });
}
