/* Sorts particles by mass across all ranks, then checks the result, stability included. */
#include <stdio.h>
#include <tidesort.h>
#include <tidesort_verify.h>

enum { COUNT = 10000 };

typedef struct {
  uint64_t id;
  double mass;
} Particle;

int main(int argc, char** argv) {
  static Particle particles[COUNT];
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (size_t i = 0; i < COUNT; ++i) {
    particles[i].id = (uint64_t)rank * COUNT + i;
    particles[i].mass = (double)(particles[i].id * 7919 % 1000) / 8;
  }
  const tidesort_key by_mass = {.type = TIDESORT_FLOAT, .offset = offsetof(Particle, mass)};
  const tidesort_expectation expected = {
      .before = tidesort_digest_items(particles, COUNT, sizeof(Particle)),
      .count = COUNT,
      .origin_offset = offsetof(Particle, id),
      .origin_bytes = sizeof(uint64_t)};

  tidesort_context* context = NULL;
  if (tidesort_create(MPI_COMM_WORLD, NULL, &context) != TIDESORT_OK ||
      tidesort_sort(context, particles, COUNT, sizeof(Particle), &by_mass) != TIDESORT_OK) {
    fprintf(stderr, "%s\n", tidesort_message(context));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  tidesort_destroy(context);

  char cause[TIDESORT_MESSAGE_BYTES];
  const tidesort_status status = tidesort_verify(MPI_COMM_WORLD, particles, COUNT, sizeof(Particle),
                                                 &by_mass, &expected, cause);
  if (rank == 0) printf("%s on %d ranks\n", status == TIDESORT_OK ? "verified" : cause, ranks);
  MPI_Finalize();
  return status != TIDESORT_OK;
}
