// Brings each halo's particles to one rank, and then sorts them by halo and by falling mass.
#include <cstdio>
#include <tidesort.hpp>
#include <tuple>
#include <vector>

struct Particle {
  int halo;
  float mass;
};

int main(int argc, char** argv) {
  constexpr int kHalos = 7;
  constexpr int kMembers = 100;  // Of each halo, on each rank.
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<int> halos;
  std::vector<Particle> particles;
  for (int i = 0; i < kHalos * kMembers; ++i) {
    const int member = i / kHalos * ranks + rank;
    halos.push_back(i % kHalos);
    particles.push_back({halos.back(), static_cast<float>(member)});
  }

  std::vector<Particle> mine;
  {
    tidesort::Sorter sorter(MPI_COMM_WORLD);
    const tidesort::Order order = sorter.order(halos, {.together = true});
    mine.resize(order.count());
    const std::tuple key{&Particle::halo, tidesort::descending(&Particle::mass)};
    if (order.apply(particles, mine) != TIDESORT_OK || sorter.sort(mine, key) != TIDESORT_OK) {
      std::fprintf(stderr, "%s\n", sorter.message());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }

  const std::size_t members = kMembers * ranks;
  int wrong = mine.size() % members != 0 ? 1 : 0;
  for (std::size_t i = 0; i < mine.size(); ++i) {
    wrong |= mine[i].mass != static_cast<float>(members - 1 - i % members) ? 1 : 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%s on %d ranks\n", wrong != 0 ? "wrong" : "verified", ranks);
  MPI_Finalize();
  return wrong;
}
