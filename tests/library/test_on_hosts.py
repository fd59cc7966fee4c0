"""The binding across the separate hosts of the test cluster."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.cluster import SITE

pytestmark = pytest.mark.cluster
HERE = Path(__file__).parent


def test_orders_groups_matches_and_quantiles(cluster):
    srun = [*cluster.on(), "srun", "--nodes=4", "--ntasks=7", "--cpu-bind=none"]
    done = subprocess.run(
        [*srun, sys.executable, HERE / "ranks.py", "hosts"],
        env=cluster.environment | SITE["environment"],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("passed") == (HERE / "hosts.py").read_text().count("def case_")
