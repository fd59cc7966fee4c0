! Brings each halo's particles to one rank, heaviest first, and sends each its place in the halo.
program halo_places
  use mpi_f08
  use tidesort
  implicit none
  integer, parameter :: n = 700, halos = 7
  integer, target :: halo(n)
  real, target :: mass(n)
  integer :: id(n), place(n), rank, ranks, i
  integer, allocatable :: sorted_halo(:), sorted_place(:)
  logical :: right
  type(tidesort_context) :: context
  type(tidesort_order) :: order

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  id = [(rank * n + i, i = 0, n - 1)]
  halo = mod(id, halos)
  mass = real(id)

  call tidesort_create(MPI_COMM_WORLD%MPI_VAL, context)
  call tidesort_order_create(context, [tidesort_key(halo), tidesort_key(mass, descending=.true.)], &
                             order, together=.true.)
  allocate(sorted_halo(tidesort_order_count(order)), sorted_place(tidesort_order_count(order)))
  call tidesort_order_apply(context, order, halo, sorted_halo)
  sorted_place = 1
  do i = 2, size(sorted_halo)
    if (sorted_halo(i) == sorted_halo(i - 1)) sorted_place(i) = sorted_place(i - 1) + 1
  end do
  call tidesort_order_undo(context, order, sorted_place, place)
  call tidesort_order_destroy(order)
  call tidesort_destroy(context)

  right = all(place == ranks * n / halos - id / halos)
  call MPI_Allreduce(MPI_IN_PLACE, right, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)
  if (.not. right) error stop "wrong"
  if (rank == 0) print "(a, i0, a)", "verified on ", ranks, " ranks"
  call MPI_Finalize()
end program
