"""The partitions of a site's own ReFrame configuration, read as sites."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from reframe.core.runtime import runtime
from reframe.utility.osext import change_dir

from tidesort.library.errors import InputError
from tidesort.schema import yamlfile
from tidesort.schema.sites import Site

_SCHEDULERS = {"squeue": "slurm", "pbspro": "pbs"}
_ASSUMED_MIB_PER_CORE = 1024


def in_the_users_folder() -> Any:
    """ReFrame loads a file from that file's folder, but a relative path is from the user's."""
    return change_dir(os.environ.get("PWD", "."))


def system() -> Any:
    return runtime().system


def is_for_computing(partition: Any) -> bool:
    """A login partition is called that, or has no parallel launcher."""
    is_login = "login" in partition.name.lower() or "login" in partition.features
    return not is_login and partition.launcher_type.registered_name != "local"


def mpi_environments(partition: Any) -> list[str]:
    """Those with the feature `mpi` or, where none has it, with an MPI wrapper as their compiler."""
    marked = [each.name for each in partition.environs if "mpi" in each.features]
    return marked or [each.name for each in partition.environs if _has_wrapper(each)]


def _has_wrapper(environment: Any) -> bool:
    # CC is Cray's wrapper, but also ReFrame's default for an environment that names no compiler.
    if environment.cxx == "CC":
        return bool(environment.modules or shutil.which("CC"))
    return bool(re.match("mpi", Path(environment.cxx).name))


def site_of(partition: Any, environment: str, nodes: int) -> Site:
    """`nodes` is the most for one job, unless the partition's extras say otherwise."""
    given = dict(partition.extras.get("tidesort", {}))
    cpus_per_core = partition.processor.num_cpus_per_core or 1
    cores = given.get("cores_per_node") or (partition.processor.num_cpus or 0) // cpus_per_core
    if not cores:
        raise InputError("its cores are not known. Give it a processor section, with num_cpus")
    scheduler = partition.scheduler.registered_name
    mebibytes = partition.extras.get("mem_per_node") or cores * _ASSUMED_MIB_PER_CORE
    config = str(runtime().site_config.sources[-1])
    found = {
        "name": partition.fullname,
        "scheduler": _SCHEDULERS.get(scheduler, scheduler),
        "cores_per_node": cores,
        "cpus_per_core": cpus_per_core,
        "memory_per_node": f"{mebibytes}MiB",
        "max_nodes": 1 if scheduler == "local" else nodes,
        "reframe": {"config": config, "system": partition.fullname, "environment": environment},
    }
    if unsupported := given.keys() & {"builder", "image", "partitions", "simulate"}:
        raise InputError(f"its extras cannot set {min(unsupported)}. Use TIDESORT_SITE for that")
    return yamlfile.validate(found | given, Site, "its settings")
