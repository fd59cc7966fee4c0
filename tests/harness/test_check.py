"""How `check` divides its time. The build has no driver here, so nothing is launched."""

from types import SimpleNamespace

import pytest

from tidesort.analysis.verdicts.acceptance import accept
from tidesort.harness import check
from tidesort.schema import folders


@pytest.mark.parametrize(("nodes", "cores", "seconds"), [(4, 2, 30), (32, 128, 26)])
def test_the_soak_leaves_many_ranks_the_time_to_start(tmp_path, monkeypatch, nodes, cores, seconds):
    monkeypatch.setenv("SLURM_JOB_NODELIST", f"n[1-{nodes}]")
    monkeypatch.setattr(check, "_start_up_s", lambda: 4)
    monkeypatch.setattr(check, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(check.direct, "built", lambda site, transport: tmp_path)
    size = {"cores_per_node": cores, "memory_per_node": 2**38}
    site = check.site_around_us().model_copy(update=size)
    with folders.writing(tmp_path / "out") as folder:
        run = check.Check(site, 30).run(folder, lambda record: None)
    assert run.duration == seconds
    assert accept(run, strict=True).exit_status == 1  # It has no evidence.
