"""Every backend and every probe, across the separate hosts of the test cluster."""

import pytest
from support.cluster import SITE
from support.commands import saved, statuses

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.results import read_records

pytestmark = pytest.mark.cluster


def test_every_backend_verifies_across_the_hosts(tmp_path, cluster):
    site, out = saved(tmp_path / "test.yaml", **SITE), tmp_path / "my results"
    sizes = {"ranks": 7, "items": "10K", "shapes": ["8/8", "40/16"], "repeats": 2}
    sweep = saved(tmp_path / "s.yaml", backends="all", **sizes)
    flags = ["--site", site, "--out", out, "--no-report"]
    done = cluster.tidesort("run", sweep, *flags, MY_TOKEN="private")
    assert done.returncode == 0, done.stderr
    assert statuses(out) == {"verified": 2 * len(BACKENDS)}
    for record in read_records(out):
        assert (record.machine, record.nodes, list(record.hosts)) == ("test", 4, cluster.nodes)
        assert "NumNodes=4 " in cluster.ask("scontrol", "show", "job", record.environment["job_id"])
        assert "private" not in record.line()
