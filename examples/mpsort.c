/* A program written for MP-sort: it orders particles by halo, and by id within a halo. */
#include <mpi.h>
#include <mpsort.h>
#include <stdio.h>
#include <tidesort_verify.h>

enum { COUNT = 10000 };

typedef struct {
  uint64_t halo;
  double position[3];
  uint64_t id;
} Particle;

static void halo_then_id(const void* item, void* key_out, void* arg) {
  const Particle* particle = item;
  uint64_t* key = key_out;
  (void)arg;
  key[0] = particle->id;
  key[1] = particle->halo;
}

int main(int argc, char** argv) {
  static Particle particles[COUNT];
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (size_t i = 0; i < COUNT; ++i) {
    particles[i].id = i * ranks + rank;
    particles[i].halo = particles[i].id * 7919 % 300;
  }
  const tidesort_expectation expected = {
      .before = tidesort_digest_items(particles, COUNT, sizeof(Particle)), .count = COUNT};

  mpsort_mpi(particles, COUNT, sizeof(Particle), halo_then_id, 16, NULL, MPI_COMM_WORLD);

  if (rank == 0) mpsort_mpi_report_last_run();
  const tidesort_key key = {.columns = 2, .extract = halo_then_id};
  char cause[TIDESORT_MESSAGE_BYTES];
  const tidesort_status status =
      tidesort_verify(MPI_COMM_WORLD, particles, COUNT, sizeof(Particle), &key, &expected, cause);
  if (rank == 0) printf("%s on %d ranks\n", status == TIDESORT_OK ? "verified" : cause, ranks);
  MPI_Finalize();
  return status != TIDESORT_OK;
}
