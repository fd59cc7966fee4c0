"""The structures of `tidesort_types.h`, and the functions that take them."""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_uint64, c_void_p

# The oldest library that has all these functions. Any later one of that major version will do.
VERSION = (0, 1, 0)
MESSAGE_BYTES = 256
MAX_KEY_BYTES = 256
MAX_LEVELS = 8
MAX_THREADS = 256

OK, BAD_ARGUMENT, MISMATCH, NO_MEMORY, MPI_ERROR, WRONG = range(6)
UNSIGNED, SIGNED, FLOAT, BYTES, TIME = range(5)
SAME_COUNTS, GIVEN_COUNTS, EQUAL_WEIGHTS = range(3)


class Field(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("type", c_int),
        ("big_endian", c_int),
        ("bytes", c_size_t),
        ("descending", ctypes.c_int64),
        ("offset", c_size_t),
        ("values", c_void_p),
        ("stride", ctypes.c_ssize_t),
    )


class Cuts(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("rule", c_int),
        ("together", c_int),
        ("out_count", c_size_t),
        ("weights", c_void_p),
    )


class Options(Structure):
    _fields_ = (
        ("levels", c_int),
        ("threads", c_int),
        ("borrow_communicator", c_int),
        ("allocator", c_void_p * 3),
        ("group", c_int),
    )


class Network(Structure):
    """What a sort should assume of the network. A cost of 0 stands for the library's default."""

    _fields_ = (
        ("size", c_size_t),
        ("message_seconds", ctypes.c_double),
        ("byte_seconds", ctypes.c_double),
        ("combine", ctypes.c_int64),
    )

    def __init__(
        self, message_seconds: float = 0, byte_seconds: float = 0, combine: bool | None = None
    ) -> None:
        if combine not in (choices := (None, True, False)):
            raise ValueError(f"combine must be None, True or False, not {combine!r}")
        choice = choices.index(combine)
        super().__init__(ctypes.sizeof(self), message_seconds, byte_seconds, choice)


PHASES = ("local_sort", "splitters", "layout", "exchange", "finish")


class CallStats(Structure):
    _fields_ = (
        ("phase_seconds", ctypes.c_double * len(PHASES)),
        ("work_seconds", ctypes.c_double),
        ("levels", c_uint64),
        ("splitter_rounds", c_uint64),
        ("messages", c_uint64),
        ("messages_received", c_uint64),
        ("data_messages", c_uint64),
        ("data_messages_received", c_uint64),
        ("bytes_sent", c_uint64),
        ("extra_bytes", c_uint64),
    )


class NetworkStats(Structure):
    _fields_ = (("size", c_size_t), ("combined_levels", c_uint64), ("waves", c_uint64))


class Digest(Structure):
    _fields_ = (("count", c_uint64), ("hash", c_uint64 * 2))


class Expectation(Structure):
    _fields_ = (
        ("before", Digest),
        ("count", c_size_t),
        ("origin_offset", c_size_t),
        ("origin_bytes", c_size_t),
    )


_ITEMS = (c_void_p, c_size_t)
_FIELDS = (POINTER(Field), c_size_t)
_KEY = (*_FIELDS, c_void_p, c_void_p)
_STRIPS = (*_ITEMS, c_size_t, c_size_t)
_MOVE = (c_int, (c_void_p, c_void_p, *_ITEMS, *_ITEMS, c_size_t))
_FUNCTIONS = {
    "tidesort_create_fortran": (c_int, (c_int, POINTER(Options), POINTER(c_void_p))),
    "tidesort_destroy": (None, (c_void_p,)),
    "tidesort_sort_by": (c_int, (c_void_p, *_ITEMS, *_ITEMS, c_size_t, *_KEY)),
    "tidesort_order_create": (
        c_int,
        (c_void_p, *_FIELDS, c_size_t, POINTER(Cuts), POINTER(c_void_p)),
    ),
    "tidesort_order_count": (c_size_t, (c_void_p,)),
    "tidesort_order_apply": _MOVE,
    "tidesort_order_undo": _MOVE,
    "tidesort_set_max_scratch": (None, (c_void_p, c_size_t)),
    "tidesort_charge_binding": (None, (c_void_p, c_size_t)),
    "tidesort_move_strips": (c_int, (c_void_p, c_void_p, c_int, *_STRIPS)),
    "tidesort_sort_strips": (c_int, (c_void_p, *_FIELDS, c_size_t, *_STRIPS)),
    "tidesort_order_destroy": (None, (c_void_p,)),
    "tidesort_select_indices": (
        c_int,
        (c_void_p, *_FIELDS, c_size_t, POINTER(Field), ctypes.c_double, *_ITEMS, c_void_p),
    ),
    "tidesort_message": (c_char_p, (c_void_p,)),
    "tidesort_last_stats": (CallStats, (c_void_p,)),
    "tidesort_last_network_stats": (None, (c_void_p, POINTER(NetworkStats))),
    "tidesort_built_with": (c_char_p, ()),
    "tidesort_digest_items": (Digest, (*_ITEMS, c_size_t)),
    "tidesort_verify_by_fortran": (
        c_int,
        (c_int, *_ITEMS, c_size_t, *_KEY, POINTER(Expectation), c_char_p),
    ),
}


def declare(library: ctypes.CDLL) -> None:
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments


def error(status: int, message: bytes) -> Exception:
    kinds = {BAD_ARGUMENT: ValueError, MISMATCH: ValueError, NO_MEMORY: MemoryError}
    return kinds.get(status, RuntimeError)(message.decode(errors="replace"))
