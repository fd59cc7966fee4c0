"""The releases, which are tested unchanged."""

import pytest

from tools.release import RELEASES, unpack


@pytest.fixture(scope="session", params=RELEASES, ids=lambda commit: commit[:7])
def release(request, tmp_path_factory):
    """Its folders, but for the Python package, which today's must stand in for."""
    paths = ["analysis", "backends", "data", "docs", "examples", "reframe"]
    return unpack(request.param, tmp_path_factory.mktemp("release"), *paths)
