"""Trials of a soak on the test cluster."""

from pathlib import Path

from support.cluster import SITE
from support.commands import call, saved, tidesort


def bit_flips(folder):
    """The library that makes a flaky NIC."""
    library = folder / "bit_flips.so"
    call("cc", "-shared", "-fPIC", Path(__file__).with_name("bit_flips.c"), "-o", library)
    return library


def with_flaky_nic(library, host):
    """The fields of a site on which this host has one."""
    variables = {"LD_PRELOAD": str(Path(library).absolute()), "FLAKY_HOST": host}
    return {"environment": SITE["environment"] | variables}


def soak(cluster, folder, *flags, sweep="soak", **site):
    """Runs into `folder`/out."""
    site = saved(folder / "site.yaml", **SITE | site)
    where = ["--site", site, "--out", folder / "out", "--no-report"]
    done = cluster.tidesort("run", sweep, *where, *flags)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def verdict(folder):
    """The exit status of `accept` on `folder`/out, and the hosts that it names."""
    done = tidesort("accept", folder / "out", "--bad-hosts", folder / "bad")
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, (folder / "bad").read_text().strip()
