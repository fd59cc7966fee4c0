"""Orders and `tidesort_select` on thousands of ranks, under a real SimGrid."""

from dataclasses import replace

import pytest
from support.commands import call
from support.simulations import simgrid

from tidesort.harness.launch import smpi
from tidesort.library.builds import LIBRARY, build
from tidesort.model import platforms
from tidesort.schema.machines import load_machine

RANKS, RANKS_PER_NODE, ITEMS = 4096, 32, 4200
MOST_BYTES, MOST_SECONDS = 6 << 30, 1500


@simgrid
@pytest.mark.long
def test_the_busiest_of_four_thousand_ranks_has_few_messages(tmp_path):
    options = (*LIBRARY.options, "-DTIDESORT_SIMULATE=ON", "-DTIDESORT_TEST_CALLS=ON")
    built = build(replace(LIBRARY, compiler="smpicxx", options=options, target="all"))
    platforms.write(load_machine("lumi"), RANKS, RANKS_PER_NODE, tmp_path)
    capped = ["prlimit", f"--as={MOST_BYTES}", "timeout", str(MOST_SECONDS)]
    program = [built / "bin/tidesort-test-calls", str(ITEMS)]
    printed = call(*capped, *smpi.command(RANKS), *program, cwd=tmp_path).stdout
    print(printed)
    rows = [dict(word.split("=") for word in line.split()) for line in printed.splitlines()]
    calls = {row.pop("call"): {name: int(value) for name, value in row.items()} for row in rows}
    assert list(calls) == ["median", "sorted-median", "quartiles", "order", "apply", "undo"]
    for name, most in calls.items():
        selects = name not in ("order", "apply", "undo")
        assert most["wrong"] == 0, name
        assert max(most["sent"], most["received"]) <= (75 if selects else RANKS // 8), name
        assert (most["with_items"] == 0) == selects, name
