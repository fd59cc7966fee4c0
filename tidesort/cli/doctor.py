"""`tidesort doctor`."""

from tidesort.analysis import doctor
from tidesort.cli import options, sweeping
from tidesort.cli.output import say
from tidesort.harness.launch.nodes import allocation
from tidesort.harness.plan.jobs import LOG, OUTPUT
from tidesort.harness.plan.planner import usable_nodes
from tidesort.harness.preparation import manifest_for, planner_for
from tidesort.library.errors import TidesortError
from tidesort.report.blocks import Table
from tidesort.report.formats.terminal import terminal
from tidesort.schema import folders
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep


def _nodes(site: Site) -> int:
    """Two, so that the network is used, or as few as the site's partitions take."""
    held = allocation(site)
    partitions = site.partitions if site.partitions and site.queues(held) else []
    fewest = min((max(2, each.min_nodes) for each in partitions if each.max_nodes != 1), default=2)
    return min(fewest, usable_nodes(site, held))


def command(
    site: options.SiteName = None, account: options.Account = None, out: options.Out = None
) -> None:
    """Check that a site can run a sweep, and say what to fix.

    It builds, and then runs one tiny job for MPI and one for OpenSHMEM.
    """
    where = options.chosen_site(site, account)
    where = where.model_copy(update={"environment": doctor.VERBOSE | where.environment})
    sweep = Sweep(
        name="doctor",
        backends=["mpi", "shmem"],
        nodes=[_nodes(where)],
        ranks_per_node=[2 if where.oversubscribes else min(2, where.cores_per_node)],
        items=[1000],
        repeats=1,
    )
    planner = planner_for(sweep, where)
    manifest = manifest_for(planner)
    out = out or options.new_folder(sweep.name)
    say(f"Building and launching on {where.name}; the logs are in {out}")
    with folders.writing(out) as folder:
        folder.require_empty()
        mpi, shmem = sweeping.run_sweep(planner, manifest, folder, quiet=True).results
    if any(each.interrupted for each in manifest.missing or ()):
        raise TidesortError("interrupted before the site was checked")
    files = (file for name in (OUTPUT, LOG) for file in out.glob(f"jobs/*-mpi-*/{name}"))
    log = "".join(file.read_text("utf-8", "replace") for file in files)
    found = list(doctor.examine(mpi, shmem, log, bool(where.image.file)))
    if where.scheduler in ("pbs", "torque") and where.queues(planner.allocation):
        failed = (each for each in (mpi, shmem) if each.state != "verified")
        logs = (f for each in failed for f in out.glob(f"jobs/*-{each.point.backend}-*/{LOG}"))
        found += doctor.pbs_findings("".join(file.read_text("utf-8", "replace") for file in logs))
    cells = [(finding.level, finding.subject, finding.text) for finding in found]
    print(terminal(Table("doctor", "", ("status", "check", "finding"), cells, labels=3)))
    if any(finding.level == "FAILED" for finding in found):
        raise TidesortError(f"{where.name} cannot run a sweep yet. The logs are in {out / 'jobs'}")
