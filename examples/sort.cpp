// Rank 0 brings all the stars. Every rank ends with an equal share of them, brightest first.
#include <cstdio>
#include <span>
#include <tidesort.hpp>
#include <vector>

struct Star {
  float magnitude;
  int id;
};

int main(int argc, char** argv) {
  constexpr int kShare = 1000;
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int total = kShare * ranks;
  std::vector<Star> stars;
  for (int id = 0; rank == 0 && id < total; ++id) stars.push_back({static_cast<float>(-id), id});

  std::vector<Star> share(kShare);
  {
    tidesort::Sorter sorter(MPI_COMM_WORLD);
    if (sorter.sort_into(std::span(stars), std::span(share), &Star::magnitude) != TIDESORT_OK) {
      std::fprintf(stderr, "%s\n", sorter.message());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }

  int wrong = 0;
  for (int i = 0; i < kShare; ++i) wrong |= share[i].id != total - 1 - (rank * kShare + i) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%s on %d ranks\n", wrong != 0 ? "wrong" : "verified", ranks);
  MPI_Finalize();
  return wrong;
}
