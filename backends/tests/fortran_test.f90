! The Fortran module, against a serial sort. Every rank makes all the items, and rank 1 brings none.
program fortran_test
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, real64
  use mpi_f08
  use tidesort
  implicit none

  type :: star
    integer(int8) :: flag
    integer(int16) :: cell
    character(3) :: name
    real :: mass
    integer :: id
  end type

  integer, parameter :: total = 90
  type(star) :: stars(total), right(total)
  type(star), allocatable :: mine(:)
  type(tidesort_context) :: context
  type(tidesort_key) :: key
  type(tidesort_order) :: order
  integer :: rank, ranks, first, last, at

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (ranks /= 3) error stop "the test needs 3 ranks"
  do at = 1, total
    stars(at) = star(int(mod(at, 2), int8), int(mod(at * 7, 3) - 1, int16), &
                     achar(98 - mod(at, 5) / 3) // achar(97 + mod(at, 5)), mod(at * 11, 4) - 1.5, at)
  end do
  do at = 1, total
    right(1 + count(precedes(stars, stars(at)))) = stars(at)
  end do
  first = merge(1, 41, rank == 0)
  last = merge(total, 40, rank == 2)
  mine = stars(first:last)

  call tidesort_create(MPI_COMM_WORLD%MPI_VAL, context, levels=2)
  call test_arrays_move_and_return()
  call test_the_library_chooses_counts()
  call test_errors_reach_every_rank()
  call test_a_limit_on_memory()
  call add_star_fields()
  call tidesort_sort(context, mine, key)
  call expect(all(mine%id == right(first:last)%id), "a sort in place")
  call tidesort_order_destroy(order)
  call tidesort_destroy(context)
  call MPI_Finalize()

contains

  subroutine add_star_fields()
    call key%add(mine%name)
    call key%add(mine%cell)
    call key%add(mine%mass, descending=.true.)
    call key%add(mine%flag)
  end subroutine

  elemental logical function precedes(a, b)
    type(star), intent(in) :: a, b
    precedes = merge(a%flag < b%flag, a%id < b%id, a%flag /= b%flag)
    if (a%mass /= b%mass) precedes = a%mass > b%mass
    if (a%cell /= b%cell) precedes = a%cell < b%cell
    if (a%name /= b%name) precedes = llt(a%name, b%name)
  end function

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, "wrong: ", what
    error stop 1
  end subroutine

  subroutine test_arrays_move_and_return()
    real(real64) :: position(3, size(mine)), sorted(3, 30), back(3, size(mine))
    integer :: ids(2, 30)
    character(3) :: names(30)
    type(star) :: parts(30)
    associate (share => right(30 * rank + 1:30 * rank + 30))
      call add_star_fields()
      call tidesort_order_create(context, key, order, out_count=30_int64)
      position = spread(mine%id, 1, 3) + spread([0.25, 0.5, 0.75], 2, size(mine))
      call tidesort_order_apply(context, order, position, sorted)
      call expect(all(sorted(3, :) == share%id + 0.75), "an array of two dimensions")
      call tidesort_order_undo(context, order, sorted, back)
      call expect(all(back == position), "undo")
      ids = 0
      call tidesort_order_apply(context, order, mine%id, ids(2, :))
      call expect(all(ids(2, :) == share%id) .and. all(ids(1, :) == 0), "sections")
      parts = share
      parts%id = 0
      call tidesort_order_apply(context, order, mine%id, parts%id)
      call expect(all(parts%id == share%id) .and. all(parts%mass == share%mass), "components")
      call tidesort_order_apply(context, order, mine%name, names)
      call expect(all(names == share%name), "strings")
    end associate
  end subroutine

  subroutine test_the_library_chooses_counts()
    integer(int64) :: ids(size(mine))
    real(real64) :: costs(size(mine))
    integer, parameter :: balanced(0:2) = [2, 16, 72]
    ids = mine%id
    ! Each of the three runs weighs 72.
    costs = merge(36.0, merge(4.5, 1.0, ids > 72), ids > 88)
    call key%add(ids, descending=.true.)
    call tidesort_order_create(context, key, order, weights=costs)
    call expect(tidesort_order_count(order) == balanced(rank), "weights")
    costs = mine%id / 50
    call key%add(costs(size(mine):1:-1))
    call tidesort_order_create(context, key, order, together=.true.)
    call expect(tidesort_order_count(order) == merge(49, merge(0, 41, rank == 1), rank == 0), "together")
  end subroutine

  subroutine test_errors_reach_every_rank()
    integer(int64) :: wide(size(mine))
    integer :: status
    call key%add(mine%id)
    call key%add(mine(2:)%id)
    call tidesort_order_create(context, key, order, status=status)
    call expect(status == TIDESORT_BAD_ARGUMENT, "keys of unequal length")
    call expect(index(tidesort_message(context), "rank 0: there is no array of 40 values") == 1, "the message")
    call key%add(mine%id)
    call tidesort_order_create(context, key, order)
    call expect(tidesort_message(context) == "", "no message")
    call tidesort_order_apply(context, order, mine%id, wide, status)
    call expect(status == TIDESORT_BAD_ARGUMENT, "items of unequal size")
  end subroutine

  subroutine test_a_limit_on_memory()
    integer, parameter :: n = 20000
    integer(int64), allocatable :: input(:, :), plain(:, :), rows(:, :)
    integer(int64) :: least
    integer :: status
    character(:), allocatable :: message
    input = reshape([(mod((at + 16_int64 * n * rank) * 7919, 10007_int64), at = 1, 16 * n)], [16, n])
    plain = input
    call key%add(plain(1, :))
    call tidesort_sort(context, plain, key)

    rows = input
    call tidesort_set_max_scratch(context, 1000)
    call key%add(rows(1, :))
    call tidesort_sort(context, rows, key, status)
    call expect(status == TIDESORT_NO_MEMORY .and. all(rows == input), "a limit that is too low")
    message = tidesort_message(context)
    read (message(index(message, "at least") + 8:), *) least
    ! Two levels take 32 bytes for each item, and the key's copy 8.
    call expect(least > 40 * n .and. least < 40 * n + 400000, "the least limit")
    call tidesort_set_max_scratch(context, merge(least, 0_int64, rank > 0))
    call key%add(rows(1, :))
    call tidesort_sort(context, rows, key)
    call expect(all(rows == plain), "a sort within the least limit")

    call tidesort_set_max_scratch(context, -1)
    call key%add(rows(1, :))
    call tidesort_sort(context, rows, key, status)
    call expect(status == TIDESORT_BAD_ARGUMENT, "a negative limit")
    call tidesort_set_max_scratch(context, 0)
  end subroutine
end program
