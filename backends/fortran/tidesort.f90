! tidesort in Fortran 2018. tidesort.h states the contract: order, stability, memory and errors.
!
!   call tidesort_order_create(context, [tidesort_key(halo), tidesort_key(mass, descending=.true.)], order)
!   allocate(sorted(3, tidesort_order_count(order)))
!   call tidesort_order_apply(context, order, position, sorted)
!
! An array has any type whose values can travel as bytes, and its last dimension counts the items.
! A call with `status` sets it to TIDESORT_OK or to the error, which is the same on every rank.
! Without it, an error stops the program with the cause.
module tidesort
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit, int8, int16, int32, int64, real32, real64
  implicit none
  private
  public :: tidesort_create, tidesort_destroy, tidesort_message, tidesort_key, tidesort_sort
  public :: tidesort_order_create, tidesort_order_count, tidesort_order_apply, tidesort_order_undo
  public :: tidesort_order_destroy

  integer, parameter, public :: TIDESORT_OK = 0, TIDESORT_BAD_ARGUMENT = 1, TIDESORT_MISMATCH = 2, &
                                TIDESORT_NO_MEMORY = 3, TIDESORT_MPI_ERROR = 4
  integer(c_int), parameter :: signed_type = 1, float_type = 2, bytes_type = 3
  integer(c_int), parameter :: given_counts = 1, equal_weights = 2

  ! These three mirror the structs of tidesort_types.h.
  type, bind(c) :: c_options
    integer(c_int) :: levels = 0, threads = 0, borrow_communicator = 0
    type(c_ptr) :: allocator(3) = c_null_ptr
    integer(c_int) :: group = 0
  end type

  type, bind(c) :: c_field
    integer(c_size_t) :: size = 0
    integer(c_int) :: type = 0, big_endian = 0
    integer(c_size_t) :: bytes = 0
    integer(c_int64_t) :: descending = 0
    integer(c_size_t) :: offset = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_intptr_t) :: stride = 0
  end type

  type, bind(c) :: c_cuts
    integer(c_size_t) :: size = 0
    integer(c_int) :: rule = 0, together = 0
    integer(c_size_t) :: out_count = 0
    type(c_ptr) :: weights = c_null_ptr
  end type

  type, public :: tidesort_context
    type(c_ptr), private :: handle = c_null_ptr
  end type

  type, public :: tidesort_order
    type(c_ptr), private :: handle = c_null_ptr
  end type

  ! One field of a key. It points to an array or section of integers, reals or strings, which must
  ! have the TARGET attribute. In an array of fields, the first is the most significant.
  type :: tidesort_key
    type(c_field), private :: field
    integer(c_size_t), private :: count = 0
  end type

  interface tidesort_key
    module procedure key_of_int8, key_of_int16, key_of_int32, key_of_int64
    module procedure key_of_real32, key_of_real64, key_of_text
  end interface

  abstract interface
    integer(c_int) function c_move(context, order, items, count, out, out_count, item_bytes) bind(c)
      import
      type(c_ptr), value :: context, order, items, out
      integer(c_size_t), value :: count, out_count, item_bytes
    end function
  end interface
  procedure(c_move), bind(c, name="tidesort_order_apply") :: c_apply
  procedure(c_move), bind(c, name="tidesort_order_undo") :: c_undo

  interface
    integer(c_int) function c_create(comm, options, context) bind(c, name="tidesort_create_fortran")
      import
      integer(c_int), value :: comm
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: context
    end function

    subroutine c_destroy(context) bind(c, name="tidesort_destroy")
      import
      type(c_ptr), value :: context
    end subroutine

    type(c_ptr) function c_message(context) bind(c, name="tidesort_message")
      import
      type(c_ptr), value :: context
    end function

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_order_create(context, fields, field_count, count, cuts, order) &
        bind(c, name="tidesort_order_create")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: fields(*)
      integer(c_size_t), value :: field_count, count
      type(c_cuts), intent(in) :: cuts
      type(c_ptr), intent(out) :: order
    end function

    pure integer(c_size_t) function c_order_count(order) bind(c, name="tidesort_order_count")
      import
      type(c_ptr), value :: order
    end function

    subroutine c_order_destroy(order) bind(c, name="tidesort_order_destroy")
      import
      type(c_ptr), value :: order
    end subroutine

    integer(c_size_t) function c_element_bytes(array) bind(c, name="tidesort_fortran_element_bytes")
      import
      type(*), intent(in) :: array(..)
    end function
  end interface

contains

  ! Collective. `comm` is an integer handle: with mpi_f08, pass comm%MPI_VAL.
  subroutine tidesort_create(comm, context, levels, threads, group, status)
    integer, intent(in) :: comm
    type(tidesort_context), intent(out) :: context
    integer, optional, intent(in) :: levels, threads, group
    integer, optional, intent(out) :: status
    type(c_options) :: options
    integer(c_int) :: result
    if (present(levels)) options%levels = levels
    if (present(threads)) options%threads = threads
    if (present(group)) options%group = group
    result = c_create(int(comm, c_int), options, context%handle)
    call report(context, result, status)
  end subroutine

  ! Collective.
  subroutine tidesort_destroy(context)
    type(tidesort_context), intent(inout) :: context
    call c_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  ! Local. The cause of the last call's error.
  function tidesort_message(context) result(message)
    type(tidesort_context), intent(in) :: context
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(context%handle), letters, [c_length(c_message(context%handle))])
    allocate(character(size(letters)) :: message)
    if (len(message) > 0) message = transfer(letters, message)
  end function

  ! Collective. Sorts in place. The keys may be parts of the items.
  subroutine tidesort_sort(context, items, keys, status)
    type(tidesort_context), intent(in) :: context
    type(*), target, contiguous, intent(inout) :: items(..)
    type(tidesort_key), intent(in) :: keys(:)
    integer, optional, intent(out) :: status
    type(tidesort_order) :: order
    call tidesort_order_create(context, keys, order, status=status)
    if (c_associated(order%handle)) call move(c_apply, context, order, items, items, status)
    call tidesort_order_destroy(order)
  end subroutine

  ! Collective. Give `weights` or `out_count` on all ranks or on none; see tidesort_cuts. An order
  ! that `order` held before is destroyed.
  subroutine tidesort_order_create(context, keys, order, together, weights, out_count, status)
    type(tidesort_context), intent(in) :: context
    type(tidesort_key), intent(in) :: keys(:)
    type(tidesort_order), intent(inout) :: order
    logical, optional, intent(in) :: together
    real(c_double), optional, target, contiguous, intent(in) :: weights(:)
    integer(int64), optional, intent(in) :: out_count
    integer, optional, intent(out) :: status
    type(c_field) :: fields(size(keys))
    type(c_cuts) :: cuts
    integer(c_size_t) :: count
    integer :: at
    count = max(maxval(keys%count), 0_c_size_t)
    cuts%size = c_sizeof(cuts)
    if (present(together)) cuts%together = merge(1, 0, together)
    if (present(out_count)) then
      cuts%rule = given_counts
      cuts%out_count = out_count
    end if
    ! An array that is too short is left out, which gives the same error on every rank.
    if (present(weights)) then
      cuts%rule = equal_weights
      count = max(count, size(weights, kind=c_size_t))
      if (count > 0 .and. size(weights, kind=c_size_t) == count) cuts%weights = c_loc(weights)
    end if
    do at = 1, size(keys)
      fields(at) = keys(at)%field
      if (keys(at)%count < count) fields(at)%values = c_null_ptr
    end do
    call tidesort_order_destroy(order)
    call report(context, c_order_create(context%handle, fields, size(keys, kind=c_size_t), count, &
                                        cuts, order%handle), status)
  end subroutine

  ! Local. The number of items that this rank has in sorted order.
  pure integer(int64) function tidesort_order_count(order)
    type(tidesort_order), intent(in) :: order
    tidesort_order_count = c_order_count(order%handle)
  end function

  ! Collective.
  subroutine tidesort_order_apply(context, order, items, out, status)
    type(tidesort_context), intent(in) :: context
    type(tidesort_order), intent(in) :: order
    type(*), target, contiguous, intent(in) :: items(..)
    type(*), target, contiguous, intent(inout) :: out(..)
    integer, optional, intent(out) :: status
    call move(c_apply, context, order, items, out, status)
  end subroutine

  ! Collective.
  subroutine tidesort_order_undo(context, order, items, out, status)
    type(tidesort_context), intent(in) :: context
    type(tidesort_order), intent(in) :: order
    type(*), target, contiguous, intent(in) :: items(..)
    type(*), target, contiguous, intent(inout) :: out(..)
    integer, optional, intent(out) :: status
    call move(c_undo, context, order, items, out, status)
  end subroutine

  ! Local.
  subroutine tidesort_order_destroy(order)
    type(tidesort_order), intent(inout) :: order
    call c_order_destroy(order%handle)
    order%handle = c_null_ptr
  end subroutine

  subroutine move(direction, context, order, items, out, status)
    procedure(c_move) :: direction
    type(tidesort_context), intent(in) :: context
    type(tidesort_order), intent(in) :: order
    type(*), target :: items(..), out(..)
    integer, optional, intent(out) :: status
    integer(c_size_t) :: bytes
    ! Items of unequal size are passed as having none, which gives the same error on every rank.
    bytes = item_bytes(items)
    if (item_bytes(out) /= bytes) bytes = 0
    call report(context, direction(context%handle, order%handle, address(items), item_count(items), &
                                   address(out), item_count(out), bytes), status)
  end subroutine

  type(c_ptr) function address(array)
    type(*), target :: array(..)
    address = c_null_ptr
    if (size(array, kind=c_size_t) > 0 .and. is_contiguous(array)) address = c_loc(array)
  end function

  integer(c_size_t) function item_count(array)
    type(*), intent(in) :: array(..)
    item_count = 1
    if (rank(array) > 0) item_count = size(array, rank(array), c_size_t)
  end function

  integer(c_size_t) function item_bytes(array)
    type(*), intent(in) :: array(..)
    integer :: axis
    item_bytes = c_element_bytes(array)
    do axis = 1, rank(array) - 1
      item_bytes = item_bytes * size(array, axis, c_size_t)
    end do
  end function

  subroutine report(context, result, status)
    type(tidesort_context), intent(in) :: context
    integer(c_int), intent(in) :: result
    integer, optional, intent(out) :: status
    if (present(status)) status = result
    if (present(status) .or. result == TIDESORT_OK) return
    write (error_unit, "(2a)") "tidesort: ", tidesort_message(context)
    error stop 1
  end subroutine

  type(tidesort_key) function key_of(type, bits, count, descending) result(key)
    integer(c_int), intent(in) :: type
    integer, intent(in) :: bits
    integer(c_size_t), intent(in) :: count
    logical, optional, intent(in) :: descending
    key%field%size = c_sizeof(key%field)
    key%field%type = type
    key%field%bytes = bits / 8
    if (present(descending)) key%field%descending = merge(1, 0, descending)
    key%count = count
  end function

  ! Takes the address of the first value, and then that of the second. Empty strings have none.
  subroutine locate(key, value)
    type(tidesort_key), intent(inout) :: key
    type(c_ptr), intent(in) :: value
    if (c_associated(key%field%values)) then
      key%field%stride = transfer(value, 0_c_intptr_t) - transfer(key%field%values, 0_c_intptr_t)
    else if (key%field%bytes > 0) then
      key%field%values = value
    end if
  end subroutine

  type(tidesort_key) function key_of_int8(values, descending) result(key)
    integer(int8), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(signed_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_int16(values, descending) result(key)
    integer(int16), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(signed_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_int32(values, descending) result(key)
    integer(int32), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(signed_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_int64(values, descending) result(key)
    integer(int64), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(signed_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_real32(values, descending) result(key)
    real(real32), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(float_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_real64(values, descending) result(key)
    real(real64), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(float_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function

  type(tidesort_key) function key_of_text(values, descending) result(key)
    character(*), pointer, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    integer(c_size_t) :: at
    key = key_of(bytes_type, storage_size(values), size(values, kind=c_size_t), descending)
    do at = 0, min(key%count, 2_c_size_t) - 1
      call locate(key, c_loc(values(lbound(values, 1) + at)))
    end do
  end function
end module
