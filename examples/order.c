/* Balances work: cells are ordered by their index on a curve, and every rank gets the same cost.
 * A result computed there then goes back to the rank that brought the cell. */
#include <stdio.h>
#include <stdlib.h>
#include <tidesort.h>

enum { kCells = 1000, kHighestCost = 50 };

static void check(tidesort_status status, const tidesort_context* context) {
  if (status == TIDESORT_OK) return;
  fprintf(stderr, "%s\n", tidesort_message(context));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  uint64_t index[kCells];
  double cost[kCells];
  double result[kCells];
  for (int i = 0; i < kCells; ++i) {
    index[i] = (uint64_t)i * ranks + rank;
    cost[i] = i < 100 ? kHighestCost : 1;
  }

  const tidesort_field key = {.size = sizeof key, .type = TIDESORT_UNSIGNED, .values = index};
  const tidesort_cuts cuts = {.size = sizeof cuts, .rule = TIDESORT_EQUAL_WEIGHTS, .weights = cost};
  tidesort_context* context = NULL;
  tidesort_order* order = NULL;
  check(tidesort_create(MPI_COMM_WORLD, NULL, &context), NULL);
  check(tidesort_order_create(context, &key, 1, kCells, &cuts, &order), context);
  const size_t count = tidesort_order_count(order);
  double* mine = malloc(count * sizeof *mine);
  check(tidesort_order_apply(context, order, cost, kCells, mine, count, sizeof *mine), context);
  double excess = -(100 * kHighestCost + kCells - 100);
  for (size_t i = 0; i < count; ++i) {
    excess += mine[i];
    mine[i] *= 2;
  }
  check(tidesort_order_undo(context, order, mine, count, result, kCells, sizeof *mine), context);
  free(mine);
  tidesort_order_destroy(order);
  tidesort_destroy(context);

  int wrong = excess < -kHighestCost || excess > kHighestCost;
  for (int i = 0; i < kCells; ++i) wrong |= result[i] != 2 * cost[i];
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  if (rank == 0) printf("%s on %d ranks\n", wrong ? "wrong" : "verified", ranks);
  MPI_Finalize();
  return wrong;
}
