/* A PMPI layer whose rank SPOIL_RANK flips a key's highest bit in what it sends to SPOIL_TO, or to
 * anyone. SPOIL_WHAT is `payloads`, the sort's long messages, or `trees`, its reductions' messages.
 * With `nothing`, SPOIL_DELAY_US makes each of its long messages late. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int setting(const char* name, int otherwise) {
  return getenv(name) ? atoi(getenv(name)) : otherwise;
}

static int applies(int to) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == setting("SPOIL_RANK", -1) && to == setting("SPOIL_TO", to);
}

/* The copy is never freed, since its send may still be under way. */
static const void* spoiled(const char* what, const void* data, int bytes, int to) {
  if (!applies(to) || strcmp(getenv("SPOIL_WHAT"), what) != 0) return data;
  unsigned char* copy = memcpy(malloc(bytes), data, bytes);
  copy[7] ^= 0x80;
  return copy;
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (count >= 1024) {
    if (applies(to)) usleep(setting("SPOIL_DELAY_US", 0));
    data = spoiled("payloads", data, count, to);
  }
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  if (tag == 0 && count >= 8) data = spoiled("trees", data, count, to);
  return PMPI_Send(data, count, type, to, tag, comm);
}
