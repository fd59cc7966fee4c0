! tidesort in Fortran 2018. tidesort.h states the contract: order, stability, memory and errors.
!
!   call key%add(halo)
!   call key%add(mass, descending=.true.)
!   call tidesort_order_create(context, key, order)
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
  public :: tidesort_create, tidesort_destroy, tidesort_message, tidesort_sort
  public :: tidesort_order_create, tidesort_order_count, tidesort_order_apply, tidesort_order_undo
  public :: tidesort_order_destroy, tidesort_set_max_scratch

  ! Local. The most bytes that each later call may add on this rank, with the copies in its key.
  ! 0 means no limit. See tidesort_set_max_scratch in tidesort.h.
  interface tidesort_set_max_scratch
    module procedure set_max_scratch_int32, set_max_scratch_int64
  end interface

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

  ! This mirrors Strip in order/strips.hpp.
  type, bind(c) :: c_strip
    type(c_ptr) :: from
    integer(c_intptr_t) :: from_stride
    type(c_ptr) :: to
    integer(c_intptr_t) :: to_stride
    integer(c_size_t) :: bytes
  end type

  type, public :: tidesort_context
    type(c_ptr), private :: handle = c_null_ptr
  end type

  type, public :: tidesort_order
    type(c_ptr), private :: handle = c_null_ptr
  end type

  type :: field_copy
    type(c_field) :: field
    integer(c_size_t) :: count = 0
    integer(int8), allocatable :: values(:)
  end type

  ! `add` copies an array of integers, reals or strings as the next field. The first is the most
  ! significant. A call that takes the key leaves it empty.
  type, public :: tidesort_key
    type(field_copy), private :: copies(33)
    integer, private :: fields = 0
  contains
    procedure, private :: add_int8, add_int16, add_int32, add_int64, add_real32, add_real64, add_text
    generic :: add => add_int8, add_int16, add_int32, add_int64, add_real32, add_real64, add_text
  end type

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

    subroutine c_set_max_scratch(context, bytes) bind(c, name="tidesort_set_max_scratch")
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
    end subroutine

    subroutine c_charge_binding(context, bytes) bind(c, name="tidesort_charge_binding")
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
    end subroutine

    integer(c_int) function c_is_limited(context) bind(c, name="tidesort_is_limited")
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_sort_strips(context, fields, field_count, key_count, strip, strip_count, &
                                          count, out_count) bind(c, name="tidesort_sort_strips")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: fields(*)
      type(c_strip), intent(in) :: strip
      integer(c_size_t), value :: field_count, key_count, strip_count, count, out_count
    end function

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

  subroutine set_max_scratch_int32(context, bytes)
    type(tidesort_context), intent(in) :: context
    integer(int32), intent(in) :: bytes
    call set_max_scratch_int64(context, int(bytes, int64))
  end subroutine

  ! The next call refuses a negative limit. In C, -1 is the greatest limit, so -2 stands for it.
  subroutine set_max_scratch_int64(context, bytes)
    type(tidesort_context), intent(in) :: context
    integer(int64), intent(in) :: bytes
    call c_set_max_scratch(context%handle, int(merge(-2_int64, bytes, bytes < 0), c_size_t))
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

  ! Collective. Sorts in place.
  subroutine tidesort_sort(context, items, key, status)
    type(tidesort_context), intent(in) :: context
    type(*), target, contiguous, intent(inout) :: items(..)
    type(tidesort_key), target, intent(inout) :: key
    integer, optional, intent(out) :: status
    type(tidesort_order) :: order
    type(c_field) :: fields(key%fields)
    type(c_strip) :: strip
    ! A limit is checked for both steps at once. Without one, the key is freed before the move.
    if (c_is_limited(context%handle) /= 0) then
      call lend_key(context, key, maxval(key%copies%count), fields)
      strip = c_strip(address(items), item_bytes(items), address(items), item_bytes(items), item_bytes(items))
      call report(context, c_sort_strips(context%handle, fields, size(fields, kind=c_size_t), &
                                         maxval(key%copies%count), strip, 1_c_size_t, &
                                         item_count(items), item_count(items)), status)
      key = tidesort_key()
      return
    end if
    call tidesort_order_create(context, key, order, status=status)
    if (c_associated(order%handle)) call move(c_apply, context, order, items, items, status)
    call tidesort_order_destroy(order)
  end subroutine

  ! Collective. Give `weights` or `out_count` on all ranks or on none; see tidesort_cuts. An order
  ! that `order` held before is destroyed.
  subroutine tidesort_order_create(context, key, order, together, weights, out_count, status)
    type(tidesort_context), intent(in) :: context
    type(tidesort_key), target, intent(inout) :: key
    type(tidesort_order), intent(inout) :: order
    logical, optional, intent(in) :: together
    real(c_double), optional, target, contiguous, intent(in) :: weights(:)
    integer(int64), optional, intent(in) :: out_count
    integer, optional, intent(out) :: status
    type(c_field) :: fields(key%fields)
    type(c_cuts) :: cuts
    integer(c_size_t) :: count
    count = maxval(key%copies%count)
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
    call lend_key(context, key, count, fields)
    call tidesort_order_destroy(order)
    call report(context, c_order_create(context%handle, fields, size(fields, kind=c_size_t), count, &
                                        cuts, order%handle), status)
    key = tidesort_key()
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

  ! Describes the key's copies for the next call, which counts them toward its limit. Those with
  ! fewer than `count` values are left out.
  subroutine lend_key(context, key, count, fields)
    type(tidesort_context), intent(in) :: context
    type(tidesort_key), target, intent(in) :: key
    integer(c_size_t), intent(in) :: count
    type(c_field), intent(out) :: fields(:)
    integer :: at
    do at = 1, key%fields
      fields(at) = key%copies(at)%field
      if (key%copies(at)%count < count .or. .not. allocated(key%copies(at)%values)) cycle
      fields(at)%values = c_loc(key%copies(at)%values)
    end do
    call c_charge_binding(context%handle, sum(key%copies%count * key%copies%field%bytes))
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
    ! gfortran gives -1 for some empty arrays.
    if (rank(array) > 0) item_count = max(size(array, rank(array), c_size_t), 0_c_size_t)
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

  ! There is room for one field too many, so that the library can refuse a longer key. A field that
  ! has no memory, or strings of no letters, has no values, which the library refuses too.
  subroutine add_field(key, type, values, descending)
    type(tidesort_key), intent(inout) :: key
    integer(c_int), intent(in) :: type
    type(*), target, intent(in) :: values(..)
    logical, optional, intent(in) :: descending
    integer(int8), pointer, contiguous :: bytes(:)
    integer :: refused
    key%fields = min(key%fields + 1, size(key%copies))
    associate (copy => key%copies(key%fields))
      copy = field_copy(c_field(c_sizeof(copy%field), type, bytes=item_bytes(values)), item_count(values))
      if (present(descending)) copy%field%descending = merge(1, 0, descending)
      if (copy%count * copy%field%bytes == 0) return
      call c_f_pointer(address(values), bytes, [copy%count * copy%field%bytes])
      allocate(copy%values, source=bytes, stat=refused)
    end associate
  end subroutine

  subroutine add_int8(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    integer(int8), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, signed_type, values, descending)
  end subroutine

  subroutine add_int16(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    integer(int16), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, signed_type, values, descending)
  end subroutine

  subroutine add_int32(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    integer(int32), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, signed_type, values, descending)
  end subroutine

  subroutine add_int64(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    integer(int64), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, signed_type, values, descending)
  end subroutine

  subroutine add_real32(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    real(real32), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, float_type, values, descending)
  end subroutine

  subroutine add_real64(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    real(real64), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, float_type, values, descending)
  end subroutine

  subroutine add_text(key, values, descending)
    class(tidesort_key), intent(inout) :: key
    character(*), contiguous, intent(in) :: values(:)
    logical, optional, intent(in) :: descending
    call add_field(key, bytes_type, values, descending)
  end subroutine
end module
