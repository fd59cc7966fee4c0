"""The build cache."""

import fcntl
import platform

from tidesort.library import builds
from tidesort.library.builds import Variant, build


def test_a_run_time_setting_shares_the_default_build():
    prefix = build(Variant(setup=("export UCX_TLS=self", "echo $RANDOM")))
    assert prefix == build()
    assert (prefix / "bin/tidesort-bench-mpi").exists()
    assert (prefix / "lib/libtidesort.so").exists()


def test_two_hosts_that_share_no_lock_cannot_spoil_one_build(tmp_path, monkeypatch):
    def compile_into(folder, variant):
        folder.mkdir()
        (folder / f"begun-{(host := platform.node())}").touch()
        if host == "slow":
            monkeypatch.setattr(platform, "node", lambda: "fast")
            build()
        (folder / f"ended-{host}").touch()

    monkeypatch.setenv("TIDESORT_CACHE", str(tmp_path))
    monkeypatch.setattr(fcntl, "flock", lambda file, how: None)
    monkeypatch.setattr(builds, "compile_into", compile_into)
    monkeypatch.setattr(platform, "node", lambda: "slow")
    prefix = build()
    assert {file.name for file in prefix.iterdir()} == {"begun-fast", "ended-fast", ".finished"}
    assert [each for each in tmp_path.iterdir() if each.is_dir()] == [prefix]
    (prefix / ".finished").unlink()
    assert (build() / ".finished").exists()
