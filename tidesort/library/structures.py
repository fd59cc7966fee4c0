"""The structures of `tidesort_types.h`, and the functions that take them."""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_uint64, c_void_p

MESSAGE_BYTES = 256
MAX_LEVELS = 8
MAX_THREADS = 256

OK, BAD_ARGUMENT, MISMATCH, NO_MEMORY, MPI_ERROR, WRONG = range(6)
UNSIGNED, SIGNED, FLOAT = range(3)


class Key(Structure):
    _fields_ = (
        ("type", c_int),
        ("big_endian", c_int),
        ("column_bytes", c_size_t),
        ("columns", c_size_t),
        ("offset", c_size_t),
        ("extract", c_void_p),
        ("arg", c_void_p),
    )


class Options(Structure):
    _fields_ = (
        ("levels", c_int),
        ("threads", c_int),
        ("borrow_communicator", c_int),
        ("allocator", c_void_p * 3),
        ("group", c_int),
    )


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
_FUNCTIONS = {
    "tidesort_create_fortran": (c_int, (c_int, POINTER(Options), POINTER(c_void_p))),
    "tidesort_destroy": (None, (c_void_p,)),
    "tidesort_sort_into": (c_int, (c_void_p, *_ITEMS, *_ITEMS, c_size_t, POINTER(Key))),
    "tidesort_message": (c_char_p, (c_void_p,)),
    "tidesort_built_with": (c_char_p, ()),
    "tidesort_digest_items": (Digest, (*_ITEMS, c_size_t)),
    "tidesort_verify_fortran": (
        c_int,
        (c_int, *_ITEMS, c_size_t, POINTER(Key), POINTER(Expectation), c_char_p),
    ),
}


def declare(library: ctypes.CDLL) -> None:
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments


def error(status: int, message: bytes) -> Exception:
    kinds = {BAD_ARGUMENT: ValueError, MISMATCH: ValueError, NO_MEMORY: MemoryError}
    return kinds.get(status, RuntimeError)(message.decode(errors="replace"))
