"""Which points the driver accepts, and the memory that they need (see docs/driver.md)."""

from tidesort.records import Point

MAX_REPEATS = 10_000
MAX_RANKS = 2**31 - 1
MAX_LEVELS = 8
MAX_THREADS = 256
BASELINES = ("paper", "merge")

_MIB = 2**20
_PROCESS_BYTES = 48 * _MIB  # The program and MPI's own buffers.
_PROBE_BUFFERS = 32 * _MIB
_HEAP_MARGIN = 64 * _MIB


def check_shape(item_bytes: int, key_bytes: int) -> None:
    if key_bytes not in range(8, 257, 8):
        raise ValueError(f"key bytes must be 8 to 256, in steps of 8, not {key_bytes}")
    if not key_bytes <= item_bytes <= _MIB:
        raise ValueError(
            f"item bytes must be from the key's {key_bytes} to {_MIB}, not {item_bytes}"
        )


def rank_bytes(point: Point) -> int:
    """The most memory that one rank holds."""
    return array_bytes(point) + _PROCESS_BYTES


def array_bytes(point: Point) -> int:
    """One rank's input, output and scratch."""
    arrays = 2 if point.input == "ragged" else 1
    return arrays * _most_items(point) * point.item_bytes + _scratch_bytes(point)


def heap_bytes(point: Point) -> int:
    """The symmetric heap that `shmem` needs, in whole MiB."""
    return -(-(_scratch_bytes(point) + _HEAP_MARGIN) // _MIB) * _MIB


def _most_items(point: Point) -> int:
    return point.items_per_rank * (2 if point.input == "ragged" or point.balance else 1)


def _scratch_bytes(point: Point) -> int:
    if point.probe:
        return _PROBE_BUFFERS + (min(point.ranks, 256) * _MIB if point.probe == "alltoall" else 0)
    return _most_items(point) * (16 if 8 < point.item_bytes < 16 else point.item_bytes)
