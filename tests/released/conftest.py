"""The released main, taken from git's history, so that it is tested unchanged."""

import subprocess

import pytest

from tidesort.library import resources

RELEASES = ["7d540713250df1ed391989137a0553257beb4291"]


@pytest.fixture(scope="session", params=RELEASES, ids=lambda commit: commit[:7])
def release(request, tmp_path_factory):
    """Its folders, but for the Python package, which today's must stand in for."""
    folder = tmp_path_factory.mktemp("release")
    paths = ["analysis", "backends/include", "data", "docs", "examples", "reframe"]
    command = ["git", "archive", request.param, *paths]
    archive = subprocess.run(command, cwd=resources.ROOT, capture_output=True)
    assert archive.returncode == 0, "These tests need git's history: git fetch --unshallow"
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
