"""The memory that the driver needs for a point (see docs/records.md)."""

from math import ceil

from tidesort.model.backends import model_of
from tidesort.schema.catalogue import PROBES
from tidesort.schema.plans import Placement
from tidesort.schema.records import Point

USABLE_MEMORY = 0.9  # The rest is the operating system's.
_MIB = 2**20
_PROCESS_BYTES = 48 * _MIB  # The program and MPI's own buffers.
_PROBE_BUFFERS = 32 * _MIB
_HEAP_MARGIN = 64 * _MIB


def node_bytes(point: Point, placement: Placement) -> int:
    if placement.simulated:
        return simulation_bytes(point)
    return rank_bytes(point) * placement.ranks_per_node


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
    if point.per_node:
        return _MIB // 4  # A simulated rank's. A real one's 4 MiB fit in _PROCESS_BYTES.
    if point.probe:
        peers = min(point.ranks, 256) if PROBES[point.probe].buffer_per_peer else 0
        return _PROBE_BUFFERS + peers * _MIB
    # An image may hold the first version of the sort, which takes 16 bytes for a short struct.
    return _most_items(point) * (16 if 8 < point.item_bytes < 16 else point.item_bytes)


# Rounded up from measured runs of SimGrid 3.32.
_RANK_BYTES = 120 * 1024  # A rank's stack, its tables, and SimGrid's own state.
_HUGE_PAGE = 2 * 2**20


def simulation_bytes(point: Point) -> int:
    """What simulating all the ranks takes of this computer's memory."""
    effort = model_of(point).simulation(point, 0)
    tables = ceil(effort.bytes_per_rank) + effort.bytes_per_pair * point.ranks
    arrays = array_bytes(point)
    slack = _HUGE_PAGE if arrays >= 2 * _HUGE_PAGE else 0
    return point.ranks * (_RANK_BYTES + arrays + slack + tables)
