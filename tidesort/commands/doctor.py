"""`tidesort doctor`."""

from tidesort.errors import TidesortError
from tidesort.harness import findings, folders, options, terminal
from tidesort.harness.folders import Manifest
from tidesort.harness.jobs import LOG, OUTPUT
from tidesort.harness.outcomes import INTERRUPTED
from tidesort.harness.sites import load_site
from tidesort.harness.sweeps import Sweep


def command(
    site: options.SiteName = None, account: options.Account = None, out: options.Out = None
) -> None:
    """Check a site with one tiny job for MPI and one for SHMEM, and say what to fix."""
    where = load_site(site or "local").charging(account)
    where = where.model_copy(update={"environment": findings.VERBOSE | where.environment})
    sweep = Sweep(
        name="doctor",
        backends=["mpi", "shmem"],
        nodes=[min(2, where.usable_nodes)],
        ranks_per_node=[2 if where.oversubscribes else min(2, where.cores_per_node)],
        items=[1000],
        repeats=1,
    )
    manifest = Manifest(sweep=sweep, site=where, points=sweep.points(where))
    out = out or options.new_folder(sweep.name)
    terminal.say(f"Building and launching on {where.name}; the logs are in {out}")
    with folders.writing(out) as folder:
        folder.require_empty()
        mpi, shmem = terminal.conduct(manifest, folder, quiet=True)
    if mpi.reason == INTERRUPTED:
        raise TidesortError("interrupted before the site was checked")
    files = (file for name in (OUTPUT, LOG) for file in out.glob(f"jobs/*-mpi-*/{name}"))
    log = "".join(file.read_text(errors="replace") for file in files)
    found = list(findings.examine(mpi, shmem, log))
    for finding in found:
        print(f"{finding.level:<8} {finding.subject:<9} {finding.text}")
    if any(finding.level == "FAILED" for finding in found):
        raise TidesortError(f"{where.name} cannot run a sweep yet. The logs are in {out / 'jobs'}")
