/* A PMPI layer in which the rank FAULTY_RANK has the FAULT that this variable names:
 *
 *   payloads  It flips a key's highest bit in each long message of the sort or of a probe.
 *   trees     It does the same in the messages of the sort's reductions.
 *   slow      Its long messages take ten times as long as those of the other ranks.
 *   mute      What it sends is lost.
 *
 * With RANKS_PER_HOST, the ranks claim to be on the hosts n0, n1 and so on. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int my_rank(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

static int is_fault(const char* fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static int has(const char* fault) {
  return is_fault(fault) && my_rank() == atoi(getenv("FAULTY_RANK"));
}

/* The copy is never freed, since its send may still be under way. */
static const void* spoiled(const void* data, int bytes) {
  unsigned char* copy = memcpy(malloc(bytes), data, bytes);
  copy[7] ^= 0x80;
  return copy;
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (count >= 1024 && is_fault("slow")) usleep(has("slow") ? 200000 : 20000);
  if (count >= 1024 && has("payloads")) data = spoiled(data, count);
  return PMPI_Isend(data, count, type, has("mute") ? MPI_PROC_NULL : to, tag, comm, request);
}

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  if (tag == 0 && count >= 8 && has("trees")) data = spoiled(data, count);
  return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Get_processor_name(char* name, int* length) {
  if (!getenv("RANKS_PER_HOST")) return PMPI_Get_processor_name(name, length);
  *length = sprintf(name, "n%d", my_rank() / atoi(getenv("RANKS_PER_HOST")));
  return MPI_SUCCESS;
}
