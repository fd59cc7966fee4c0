"""What the test cluster's hosts would not see: a disk that is mounted for the test."""

import errno
import os
import subprocess

import pytest
from support.commands import HeldRun
from support.loopback_slurm import SITE

pytestmark = pytest.mark.slurm


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]).returncode:
        pytest.skip("a disk that can fill up needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_loses_nothing(tmp_path, slurm, small_disk):
    held = HeldRun(tmp_path, SITE, slurm, small_disk / "out", items=list(range(1, 13)))
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (small_disk / "filler").write_bytes(bytes(5 * 2**20))
    held.release()
    status, said = held.finish()
    assert status == 1
    assert "No space left" in said
    (small_disk / "filler").unlink()
    held.assert_resumes()
