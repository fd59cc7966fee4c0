"""The manual's walk from login to verdict, command by command, on the test cluster."""

import re
import shlex
from pathlib import Path

import pytest
import yaml
from support.cluster import RATE, SITE
from support.commands import saved, status, wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.long]

PAGE = Path(__file__).parents[1] / "docs/supercomputer.md"


def test_the_walk_with_a_site_file(tmp_path, cluster):
    walk = PAGE.read_text().partition("## The site file")[0]
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", walk, re.DOTALL)[1])
    saved(tmp_path / "mine.yaml", **example | SITE | {"partition": "batch", "modules": []})
    commands = re.findall(r"(?m)^tidesort (.*)", walk)
    assert {command.split()[0] for command in commands} >= {"doctor", "plan", "run", "accept"}
    for command in commands:
        cluster.set_rate("node2", "100mbit" if command.startswith("run screen") else RATE)
        done = cluster.tidesort(*shlex.split(command), cwd=tmp_path)
        print(f"$ tidesort {command}\n{done.stdout}{done.stderr}")
        if command == "accept nodes":
            assert (done.returncode, "the link of node2" in done.stdout.lower()) == (1, True)
            # Nothing else may be wrong. These hosts share two cores, so their times say nothing.
            lax = saved(tmp_path / "lax.yaml", host_tolerance="10000%", link_tolerance="10000%")
            assert cluster.tidesort("accept", tmp_path / "nodes", "--limits", lax).returncode == 0
        else:
            assert done.returncode == 0
        if command.startswith("status"):
            asked = (tmp_path / command.split()[1], cluster.on())
            wait_until(
                lambda a=asked: status(*a, env=cluster.environment)["state"] != "running", 1800, 10
            )
    assert (tmp_path / "week1/report.html").exists()
