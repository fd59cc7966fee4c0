"""One writer for a results folder, also among hosts that share only its files."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tidesort.library.errors import InputError
from tidesort.schema import leases
from tidesort.schema.host import Process


def move_to_another_host(folder):
    (file,) = folder.glob(".lease-*")
    file.write_text(Process.of(os.getpid()).model_copy(update={"host": "far"}).model_dump_json())


def test_a_holder_on_another_host_is_alive_while_it_renews(tmp_path):
    with leases.leased(tmp_path, 0):
        move_to_another_host(tmp_path)
        with pytest.raises(InputError, match="on far"), leases.leased(tmp_path, 0):
            pass
        (tmp_path / ".lease-1").write_text(Process.of(os.getpid()).model_dump_json())
    assert leases.holder(tmp_path) is None


def test_a_holder_that_stopped_renewing_loses_the_folder_and_learns_it(tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "_RENEW_S", 1000)
    monkeypatch.setattr(leases, "_EXPIRY_S", 0.3)
    with leases.leased(tmp_path, 0) as old:
        move_to_another_host(tmp_path)
        with leases.leased(tmp_path, 0) as new:
            new.check()
            with pytest.raises(leases.LeaseLost):
                old.check()


def test_of_many_that_take_over_at_once_one_wins(tmp_path):
    dead = Process.of(os.getpid()).model_copy(update={"started": "earlier"})
    (tmp_path / ".lease-4").write_text(dead.model_dump_json())
    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(stack.enter_context, leases.leased(tmp_path, 0)) for _ in range(8)]
        assert sum(each.exception() is None for each in tries) == 1


def test_a_holder_that_wakes_up_does_not_take_a_later_lease_for_its_own(tmp_path):
    with leases.leased(tmp_path, 0) as old:
        move_to_another_host(tmp_path)  # As if others had come and gone, and used its number again.
        with pytest.raises(leases.LeaseLost):
            old.check()
    assert len(list(tmp_path.glob(".lease-*"))) == 1


def test_a_stale_file_handle_is_a_lease_that_is_gone(tmp_path, monkeypatch):
    def stale(*arguments, **options):
        raise OSError(errno.ESTALE, "Stale file handle")

    with leases.leased(tmp_path, 0) as lease:
        for name in ("open", "read_bytes"):
            monkeypatch.setattr(Path, name, stale)
        assert leases.holder(tmp_path) is None
        with pytest.raises(leases.LeaseLost):
            lease.check()
