"""What `tidesort doctor` reads from the records and logs of its tiny jobs."""

import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tidesort.schema.records import Record
from tidesort.schema.runs import PointResult

# These variables make each MPI name the network that it chose.
VERBOSE = {
    "OMPI_MCA_btl_base_verbose": "100",
    "OMPI_MCA_mtl_base_verbose": "100",
    "OMPI_MCA_pml_base_verbose": "10",
    "UCX_LOG_LEVEL": "info",
    "MPICH_OFI_VERBOSE": "1",
    "MPIR_CVAR_DEBUG_SUMMARY": "1",
    "I_MPI_DEBUG": "1",
}
_TCP = re.compile(r"Using tcp btl|(?:tag|am|rma)\(tcp/|provider\s*[:=]\s*(?:tcp|sockets)")
_FAST = re.compile(
    r"Using (?:ofi|uct|usnic|ugni|openib) btl|(?:tag|am|rma)\((?:rc|dc|ud|ugni)"
    r"|provider\s*[:=]\s*(?:cxi|verbs|psm|opx|efa|mlx|gni)"
)
_GLIBC = re.compile(r"version .GLIBC_([\d.]+). not found \(required by ([^)\n]+)\)")
_NOT_FOUND = re.compile(r"([\w.+-]+): command not found")
_NO_LIBRARY = re.compile(r"error while loading shared libraries: ([^:\s]+)")
_NO_DAEMONS = re.compile(
    r"unable to reliably start one or more daemons|MCA parameter .plm_\w+_agent"
)
_NO_VECTORS = ("SCALAR", "EMU128")


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str


def examine(mpi: PointResult, shmem: PointResult, log: str, in_image: bool) -> Iterator[Finding]:
    """`log` is all that the MPI job printed."""
    if mpi.state != "verified" or not mpi.record:
        yield Finding("FAILED", "MPI", mpi.reason)
    else:
        seen = mpi.record.environment
        yield Finding("ok", "compiler", str(seen.get("compiler")))
        yield Finding("ok", "MPI", str(seen.get("mpi")))
        yield _world(mpi.record)
        yield _binding(mpi.record)
        yield _vectors(str(seen.get("simd")))
        yield network(log, mpi.record.nodes or 1)
    yield from _glibc(log, mpi, in_image)
    if shmem.state == "verified":
        yield Finding("ok", "SHMEM", f"sorted on {shmem.point.ranks} ranks")
    else:
        yield Finding("warning" if shmem.state == "skipped" else "FAILED", "SHMEM", shmem.reason)


def pbs_findings(log: str) -> Iterator[Finding]:
    """What a PBS job lacks that this shell has. `log` is all that the jobs printed."""
    for name in dict.fromkeys(_NOT_FOUND.findall(log)):
        if found := shutil.which(name):
            folder = shlex.quote(str(Path(found).parent))
            yield Finding(
                "FAILED",
                "PATH",
                f"{name} is on this shell's PATH, which PBS jobs do not inherit. Name its module "
                f"under modules in the site file, or add there: setup: export PATH={folder}:$PATH",
            )
    if library := _NO_LIBRARY.search(log):
        yield Finding(
            "FAILED",
            "libraries",
            f"the jobs cannot find {library[1]}. PBS jobs do not inherit this shell's "
            "LD_LIBRARY_PATH: name the library's module under modules in the site file",
        )
    if _NO_DAEMONS.search(log):
        yield Finding(
            "FAILED",
            "launcher",
            "Open MPI could not start on the other nodes. Without tm it needs ssh between them, "
            "with no password. Allow that, or use an Open MPI that was built with --with-tm",
        )


def _glibc(log: str, mpi: PointResult, in_image: bool) -> Iterator[Finding]:
    """The loader's complaint. For a plug-in it is not fatal, and MPI takes a slower network."""
    if not (needs := _GLIBC.findall(log)):
        return
    version, file = max(needs, key=lambda need: [int(n) for n in re.findall(r"\d+", need[0])])
    if in_image:
        advice = (
            "the image's. Use --builder cmake, or make the image from a newer base, as with "
            'IMAGE_FLAGS="--build-arg BASE=debian:trixie-slim"'
        )
    else:
        advice = "the compute nodes'. Build on a node that has their operating system"
    text = f"{file} needs glibc {version}, which is newer than {advice}"
    yield Finding("warning" if mpi.state == "verified" else "FAILED", "glibc", text)


def _world(record: Record) -> Finding:
    planned = -(-record.ranks // (record.ranks_per_node or record.environment["ranks_per_node"]))
    text = f"{record.ranks} ranks in one world, on {record.nodes} node(s)"
    if record.nodes == planned:
        return Finding("ok", "world", text)
    advice = "Check that the launcher knows the scheduler's nodes, and the site's launcher_options"
    return Finding("warning", "world", f"{text} and not {planned}. {advice}")


def _binding(record: Record) -> Finding:
    fewest, most = record.environment["cpus_per_rank"]
    text = f"each rank may run on {fewest if fewest == most else f'{fewest} to {most}'} CPU(s)"
    if not record.environment["shared_cpus"]:
        return Finding("ok", "binding", f"{text} of its own")
    advice = (
        "Timings will be noisy. Set binding: cores and cpus_per_core in the site file; "
        "under Slurm, binding also needs TaskPlugin=task/affinity"
    )
    return Finding("warning", "binding", f"{text}, shared with other ranks. {advice}")


def _vectors(target: str) -> Finding:
    if target.upper() not in _NO_VECTORS and not target.upper().startswith(("SSE", "SSSE")):
        return Finding("ok", "vectors", target)
    advice = "The local sort will be slow. If the CPU has wider ones, build with a newer Highway"
    return Finding("warning", "vectors", f"{target}. {advice}")


def network(log: str, nodes: int) -> Finding:
    if tcp := _TCP.search(log):
        advice = "Load the MPI that was built for the fabric, and check UCX_TLS or FI_PROVIDER"
        return Finding("warning", "network", f"MPI fell back to TCP ({tcp[0]!r}). {advice}")
    if nodes == 1:
        return Finding("ok", "network", "no TCP on one node; the fabric is not tested")
    if fast := _FAST.search(log):
        return Finding("ok", "network", f"not TCP ({fast[0]!r})")
    advice = "Compare the exchange's time with the fabric's bandwidth"
    return Finding("warning", "network", f"this MPI did not say which network it uses. {advice}")
