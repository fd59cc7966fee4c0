"""`match` against NumPy, pandas and Python's exact numbers."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
from faults import raises_everywhere
from groups import brought_here, grouped, random_keys
from mpi4py import MPI
from spread import part, same_bytes, uneven

from tidesort import mpsort


def _rows_found(comm, wanted, ids):
    """The table's row for each of `wanted`, or -1. Every rank wants them all."""
    found = mpsort.match(wanted, part(ids, comm), comm)
    rows = found.take(part(np.arange(len(ids)), comm), fill=-1)
    same_bytes(found.found, rows >= 0)
    return rows.tolist()


def case_random_matches(comm):
    rng = np.random.default_rng(1)
    for _ in range(40):
        rows, count = rng.choice([0, 1, 3, 20, 300, 300], 2).tolist()
        keys = random_keys(rng, rows + count)
        held, asked = uneven(rng, rows, comm), uneven(rng, count, comm)
        firsts, group = grouped(keys)
        source = firsts[group[rows:]]
        found = mpsort.match(
            tuple(brought_here(key[rows:], comm, asked) for key in keys),
            tuple(brought_here(key[:rows], comm, held) for key in keys),
            comm,
        )
        same_bytes(found.found, part(source < rows, comm, asked))
        dtype = np.dtype(rng.choice(["i8", ">f4", "U4", "m8[s]", "i2,S4"]))
        column = np.arange(rows + 1).repeat(2).reshape(-1, 2).astype(dtype)
        column = column if rng.random() < 0.3 else column[:, 0]
        taken = found.take(brought_here(column[:rows], comm, held), fill=column[rows:].flat[0])
        same_bytes(taken, part(column[np.minimum(source, rows)], comm, asked))


def case_the_first_row_is_on_any_rank_of_a_long_run(comm):
    for holder in range(comm.size):
        ids = np.full(2 if comm.rank >= holder else 0, 5)
        found = mpsort.match(np.full(20, 5), ids)
        assert found.take(10 * comm.rank + np.arange(len(ids))).tolist() == [10 * holder] * 20


def case_two_snapshots_of_the_same_particles(comm):
    rng = np.random.default_rng(3)
    ids = rng.choice(2**62, 500, replace=False) - 2**61
    rows, held, asked = rng.permutation(500), uneven(rng, 500, comm), uneven(rng, 500, comm)
    found = mpsort.match(part(ids[rows], comm, asked), part(ids, comm, held))
    assert found.found.all()
    position = rng.random((500, 3))
    same_bytes(found.take(part(position, comm, held)), part(position[rows], comm, asked))
    assert type(found._lookup).__name__ == "Permutation"


def case_ids_that_only_look_like_a_permutation(comm):
    for wanted, ids, expected in (
        ([4, 1, 1], np.array([1, 4, 1]), [1, 0, 0]),
        ([2, 2, 2], np.array([1, 2, 3]), [1, 1, 1]),
        ([4, 0, 2], np.array([1, 2, 3]), [-1, -1, 1]),
        ([258, 1, 3], np.array([1, 2, 3], "u1"), [-1, 0, 2]),
    ):
        found = mpsort.match(np.array(wanted if comm.rank == 0 else [], int), part(ids, comm))
        rows = found.take(part(np.arange(3), comm), fill=-1)
        assert rows.tolist() == (expected if comm.rank == 0 else [])


def case_a_table_as_in_pandas(comm):
    rng = np.random.default_rng(2)
    ids = rng.choice([*range(900), np.nan], 2000)
    table = pd.DataFrame({"id": ids, "name": ids.astype(str), "mass": rng.random(2000)})
    wanted = pd.DataFrame({"id": rng.choice([*range(1000), np.nan], 3000)})
    expected = wanted.merge(table.drop_duplicates("id"), how="left").fillna({"name": "-"})
    local = table.iloc[part(np.arange(2000), comm, uneven(rng, 2000, comm))]
    mine = part(np.arange(3000), comm, uneven(rng, 3000, comm))
    found = mpsort.match(wanted["id"].iloc[mine], local["id"])
    taken = found.take(dict(local[["name", "mass"]]), fill={"mass": np.nan, "name": "-"})
    assert list(taken) == ["name", "mass"]
    assert taken["name"].tolist() == expected["name"].iloc[mine].tolist()
    np.testing.assert_array_equal(taken["mass"], expected["mass"].iloc[mine])


def case_numbers_of_two_dtypes_compare_exactly(comm):
    edges = [2**power + step for power in (7, 11, 24, 31, 53, 63, 64) for step in (-1, 0, 1)]
    pool = [0, 1, 2, *edges, *(-edge for edge in edges), -1]

    def values(dtype):
        if dtype.kind == "f":
            with np.errstate(over="ignore"):
                return np.array([*map(float, pool), 0.5, 0.1, np.inf, -np.inf]).astype(dtype)
        least, most = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype != "?" else (0, 1)
        return np.array([value for value in pool if least <= value <= most], dtype)

    dtypes = map(np.dtype, ["?", "u1", ">i4", "i8", "u8", "f2", "f4", "f8"])
    # The ranks share the pairs out, since casts are local.
    for wanted, ids in list(product(map(values, dtypes), repeat=2))[comm.rank :: comm.size]:
        listed = ids.tolist()
        expected = [listed.index(value) if value in listed else -1 for value in wanted.tolist()]
        assert _rows_found(MPI.COMM_SELF, wanted, ids) == expected, (wanted.dtype, ids.dtype)


def case_text_times_and_fields_of_two_dtypes(comm):
    assert _rows_found(comm, ["abc", "ab", "é", ""], np.array(["é", "ab"])) == [-1, 1, 0, -1]
    assert _rows_found(comm, [b"a"], np.array([b"ab", b"a", b"abc"])) == [1]
    seconds = np.array(["2020-01-01T00:00:01", "2020-01-01", "NaT", "2604-07-21"], "M8[s]")
    assert _rows_found(comm, seconds, np.array(["NaT", "2020-01-01"], "M8[D]")) == [-1, 1, 0, -1]
    wanted = np.array([(1, 2.5), (257, 2.5), (1, 2)], "i8,f8")
    assert _rows_found(comm, wanted, np.array([(1, 2), (1, 2.5)], "u1,f4")) == [1, -1, 0]
    assert _rows_found(comm, [], np.array(["a"])) == []
    assert _rows_found(comm, ["a"], np.array([])) == [-1]


def case_one_id_wanted_by_all_takes_no_more_memory(comm):
    ids, peaks = part(np.arange(30_000 * comm.size), comm), []
    for wanted in (ids // 2, np.full(len(ids), 77)):
        tracemalloc.start()
        taken = mpsort.match(wanted, ids).take(ids)
        peaks.append(comm.allreduce(tracemalloc.get_traced_memory()[1], max))
        tracemalloc.stop()
        same_bytes(taken, wanted)
    assert peaks[1] < 1.3 * peaks[0]


def case_a_fill_is_never_changed(comm):
    found = mpsort.match([-5], [comm.rank])
    for dtype, fill, expected in (
        ("u8", 2**64 - 1, 2**64 - 1),
        ("f4", -1, -1.0),
        ("i1", 3.0, 3),
        ("?", False, False),
        ("S2", "no", b"no"),
        ("S2", "none", b"none"),
        (">U2", "none" * (1 + comm.rank), "none" * (1 + comm.rank)),
        ("M8[s]", np.datetime64("NaT"), None),
        ("2i4", (1, 2), [1, 2]),
        ("i2,f4", -1, (-1, -1.0)),
        ("i2,U2", (-1, "no"), (-1, "no")),
    ):
        assert found.take(np.ones(1, dtype), fill=fill).tolist() == [expected]
    for dtype, fill in (
        ("u4", -1),
        ("u8", -1),
        ("i1", 128),
        ("i8", np.nan),
        ("i8", 0.5),
        ("f4", 0.1),
        ("f8", 2**53 + 1),
        ("?", -1),
        ("i2,U2", (-1, "none")),
        ("U2", -1),
        ("M8[D]", np.datetime64("2020-01-01T12")),
        ("i2,u2", -1),
    ):
        column = np.ones(1, dtype)
        raises_everywhere(comm, ValueError, "exact value of fill", found.take, column, fill=fill)


def case_a_missing_id_is_named(comm):
    last = comm.rank == comm.size - 1
    wanted, ids = np.array([0, 2**62 + 1 if last else 0]), np.array([comm.rank])
    found, by_two = mpsort.match(wanted, ids), mpsort.match((wanted, ["a", "b"]), (ids, ["a"]))
    wanted[:], found.found[:] = 0, True
    words = rf"rank {comm.size - 1}: wanted\[1\] is {2**62 + 1}, .* missing ids is 1\."
    raises_everywhere(comm, KeyError, words, found.take, ids)
    raises_everywhere(comm, KeyError, r"is \(\d+, 'b'\)", by_two.take, ids)
    columns = {"a": ids, "b": ids}
    raises_everywhere(comm, KeyError, "no fill for the column 'b'", found.take, columns, {"a": 1})
    assert found.take(columns, fill=9)["b"].tolist() == [0, 9 if last else 0]


def case_wrong_matches(comm):
    ids, last = np.arange(3), comm.rank == comm.size - 1
    for words, wanted, table in (
        ("cannot be compared", ids.astype("U1"), ids),
        ("cannot be compared", ids.astype("M8[s]"), ids.astype("m8[s]")),
        ("cannot be compared", ids.astype("m8[M]"), ids.astype("m8[D]")),
        ("cannot be compared", np.zeros((3, 2)), ids),
        ("cannot be compared", np.zeros(3, [("a", int)]), np.zeros(3, [("b", int)])),
        ("Decode the bytes", ids.astype("U1"), ids.astype("S1")),
        ("a tuple of 2, but ids is an array", (ids, ids), ids),
        ("not complex", ids + 0j, ids),
        ("masked", ids, np.ma.array(ids) if last else ids),
    ):
        raises_everywhere(comm, TypeError, words, mpsort.match, wanted, table)
    found = mpsort.match(ids, ids)
    for kind, words, right, wrong in (
        (ValueError, "2 items, but take needs 3", (ids,), (ids[1:],)),
        (ValueError, "fill has the shape", (ids, 0), (ids, [0, 0, 0])),
        (ValueError, "exact value", (ids, 0), (ids, 0.5)),
        (TypeError, "fill is <NA>", (ids, 0), (ids, pd.NA)),
        (TypeError, "fill is a dict", (ids, 0), (ids, {"a": 0})),
        (ValueError, "fill names 'b'", ({"a": ids},), ({"a": ids}, {"b": 0})),
    ):
        raises_everywhere(comm, kind, words, found.take, *(wrong if last else right))
    same_bytes(found.take(ids + comm.rank), ids)
