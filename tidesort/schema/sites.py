"""A site file: how to build and launch somewhere, and how large a job may be there."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tidesort.library import resources
from tidesort.library.errors import InputError
from tidesort.schema import constraints, host, hostlists, yamlfile
from tidesort.schema.catalogue import Transport
from tidesort.schema.counts import Count
from tidesort.schema.machines import Machine
from tidesort.schema.records import Binding
from tidesort.schema.units import Duration, Lowered, OneOrMore, Size
from tidesort.schema.yamlfile import FileModel

BUILTIN = resources.CHECKS / "sites"
# A few hundred ranks on too few cores stall a machine.
MAX_OVERSUBSCRIBED_RANKS = 64

Scheduler = Literal["local", "slurm", "pbs", "torque"]
Launcher = Literal["mpirun", "openmpi", "hydra", "srun", "aprun", "pals"]
Builder = Literal["cmake", "spack"]
Fabric = Literal["infiniband", "slingshot", "omnipath", "efa", "tcp"]

# The fields that each scheduler cannot express.
_UNSUPPORTED: dict[Scheduler, tuple[str, ...]] = {
    "local": (
        *("account", "partitions", "partition", "qos"),
        *("reservation", "constraint", "nodelist", "exclude"),
    ),
    "slurm": (),
    "pbs": ("qos", "nodelist", "exclude"),
    "torque": ("nodelist", "exclude"),
}


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text[:60]!r} {advice}")
        return text

    return AfterValidator(check)


def _hostlist(value: object) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"\s*,\s*", ",", text)
    hostlists.expand(text)
    return text


def _split(value: object) -> object:
    return re.split(r"[\s,]+", value.strip()) if isinstance(value, str) else value


def _arguments(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _in_brackets(value: object) -> object:
    """Without quotes, YAML reads Slurm's `[rack1|rack2]` as a list of one."""
    return f"[{value[0]}]" if isinstance(value, list) and len(value) == 1 else value


def _paired(constraint: str) -> str:
    constraints.satisfies((), constraint)
    return constraint


Line = Annotated[str, _matching(r"[^\x00-\x1f\x7f]+", "must be one line of text")]
Word = Annotated[str, _matching(r"[\w@.,:=+/&|-]+", "may hold letters, digits and @.,:=+/&|-_")]
Constraint = Annotated[
    str,
    BeforeValidator(_in_brackets),
    _matching(r"[\w@.,:=+/&|*()\[\]-]+", "may hold letters, digits and @.,:=+/&|*()[]-_"),
    AfterValidator(_paired),
]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "is not a variable's name")]
Directive = Annotated[Line, _matching(r"-.*", "must be an option, which starts with -")]
Arguments = Annotated[tuple[Line, ...], BeforeValidator(_arguments)]
Hostlist = Annotated[str, BeforeValidator(_hostlist)]
HostPath = Annotated[Line, _matching(r"/.*", "must be an absolute path")]
LibraryFolder = Annotated[HostPath, _matching(r'[^:;,"$]+', 'cannot hold any of :;,"$')]
Positive = Annotated[Count, Field(ge=1)]


class Software(FileModel):
    """The modules, variables and tools that a transport is built and launched with."""

    modules: Annotated[tuple[Word, ...], BeforeValidator(_split)] = ()
    environment: dict[Variable, str] = {}
    setup: Annotated[tuple[str, ...], OneOrMore] = ()
    compiler: Line | None = None
    mpi_compiler: Line | None = None
    shmem_compiler: Line | None = None
    cmake_options: Arguments = ()
    launcher: Annotated[Launcher, Lowered] | None = None
    launcher_program: Line | None = None
    launcher_options: Arguments = ()


class OwnReframe(FileModel):
    """A partition and an environment in a ReFrame configuration that the user already has."""

    config: Line
    system: Annotated[str, _matching(r"[\w-]+:[\w-]+", "must be SYSTEM:PARTITION")]
    environment: Word


class Spack(FileModel):
    """What a site changes in the Spack environment."""

    variants: Line | None = None
    fabric: Annotated[Fabric, Lowered] | None = None
    config: Line | None = None


class Image(FileModel):
    """An Apptainer image to run in place of a build, and what it takes from the host."""

    file: Line | None = None
    launcher: Annotated[Literal["host", "image"], Lowered] | None = None
    bind: Annotated[tuple[HostPath, ...], OneOrMore] = ()
    libraries: Annotated[tuple[LibraryFolder, ...], OneOrMore] = ()
    options: Arguments = ()


def _file_alone(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


class Partition(FileModel):
    """One of a site's queues, and the jobs that it takes. What it leaves out is the site's."""

    name: Word | None = None
    qos: Word | None = None
    min_nodes: Positive = 1
    max_nodes: Positive | None = None
    max_time: Duration | None = None
    max_jobs: Positive | None = None

    @model_validator(mode="after")
    def _takes_some_job(self) -> "Partition":
        if self.max_nodes and self.min_nodes > self.max_nodes:
            raise ValueError(f"min_nodes is above max_nodes, {self.max_nodes:,}. Correct one")
        return self

    def takes(self, nodes: int) -> bool:
        return self.min_nodes <= nodes <= (self.max_nodes or nodes)


def _partitions(value: object) -> object:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError("must be a list, with entries like '- {name: debug, max_nodes: 4}'")
    return [{"name": each} if isinstance(each, str) else each for each in value]


class Site(Software):
    format: Literal[1] = 1
    name: Line = "local"
    scheduler: Annotated[Scheduler, Lowered] = "local"
    account: Word | None = None
    partition: Word | None = None
    partitions: Annotated[tuple[Partition, ...], BeforeValidator(_partitions)] | None = None
    qos: Word | None = None
    reservation: Word | None = None
    constraint: Constraint | None = None
    nodelist: Hostlist | None = None
    exclude: Hostlist | None = None
    exclusive: bool = True
    scheduler_options: Annotated[tuple[Directive, ...], OneOrMore] = ()
    reframe: OwnReframe | None = None
    shmem: Software | None = None
    builder: Annotated[Builder, Lowered] = "cmake"
    spack: Spack = Spack()
    image: Annotated[Image, BeforeValidator(_file_alone)] = Image()
    simulate: Machine | None = None
    # Its costs give the time limits, and tell the sort how to choose its levels.
    machine: Line | None = None
    binding: Annotated[Binding, Lowered] = "cores"
    cores_per_node: Positive = Field(default_factory=host.cores)
    cpus_per_core: Positive = 1
    memory_per_node: Size = Field(default_factory=host.memory)
    max_nodes: Positive = 1
    total_nodes: Positive | None = None
    max_time: Duration | None = None
    max_jobs: Positive = 4
    # The default admits a score on each example site, and all of the paper's Table 1 except `merge`
    # at the largest sizes.
    max_point_node_hours: float = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _bounds_its_jobs(self) -> "Site":
        bounds = [each.max_nodes or self.total_nodes or 0 for each in self.partitions or ()]
        if "max_nodes" not in self.model_fields_set and bounds and all(bounds):
            self.model_fields_set.add("max_nodes")
            object.__setattr__(self, "max_nodes", min(max(bounds), self.total_nodes or max(bounds)))
        if self.total_nodes and self.total_nodes < self.max_nodes:
            raise ValueError(
                f"total_nodes is the whole machine, so it cannot be below max_nodes, "
                f"{self.max_nodes:,}, which is the most for one job"
            )
        return self

    @model_validator(mode="after")
    def _fits_its_scheduler(self) -> "Site":
        views = [self, *map(self.within, self.partitions or ())]
        for name in _UNSUPPORTED[self.scheduler]:
            if any(getattr(view, name) for view in views):
                raise ValueError(
                    f"scheduler {self.scheduler!r} takes no {name!r}. "
                    "Name the right scheduler, or use scheduler_options"
                )
        needed = ("cores_per_node", "memory_per_node", "max_nodes")
        missing = [name for name in needed if name not in self.model_fields_set]
        if self.scheduler != "local" and missing:
            raise ValueError(
                f"a site with a scheduler needs {', '.join(missing)}. Add these fields"
            )
        if self.scheduler == "pbs" and self.reservation and any(view.partition for view in views):
            raise ValueError("a PBS reservation is a queue. Give partition or reservation")
        if self.nodelist and not self.hosts():
            raise ValueError("exclude leaves none of the nodes in nodelist")
        return self

    @model_validator(mode="after")
    def _has_one_source_of_programs(self) -> "Site":
        if self.simulate and (self.image.file or self.builder != "cmake"):
            raise ValueError("a simulation is built with CMake, and runs in no image")
        if self.launches_inside and self.max_nodes > 1:
            raise ValueError(
                "the image's own launcher reaches one node. Use the host's, or set max_nodes: 1"
            )
        return self

    def within(self, partition: Partition | None) -> "Site":
        """The site as a job in one of its `partitions` sees it: with that one queue alone."""
        if partition is None:
            return self
        own = {
            "partitions": None,
            "partition": partition.name or self.partition,
            "qos": partition.qos or self.qos,
            "total_nodes": self.total_nodes or self.max_nodes,
            "max_nodes": min(partition.max_nodes or self.max_nodes, self.max_nodes),
            "max_time": partition.max_time or self.max_time,
            "max_jobs": partition.max_jobs or self.max_jobs,
        }
        return self.model_copy(update=own)

    def software(self, transport: Transport) -> Software:
        """For SHMEM, the `shmem` section adds to the lists and replaces the rest."""
        fields = {name: getattr(self, name) for name in Software.model_fields}
        if transport == "shmem" and self.shmem:
            for name, value in self.shmem:
                if isinstance(value, dict):
                    fields[name] = fields[name] | value
                elif isinstance(value, tuple):
                    fields[name] += value
                elif value:
                    fields[name] = value
        return Software(**fields)

    def without_excluded(self, names: list[str]) -> list[str]:
        avoided = set(hostlists.expand(self.exclude)) if self.exclude else set()
        return [name for name in names if name not in avoided]

    def hosts(self) -> list[str]:
        """The nodes that jobs are confined to; none where the scheduler may choose."""
        return self.without_excluded(hostlists.expand(self.nodelist) if self.nodelist else [])

    def queues(self, allocation: Sequence[str]) -> bool:
        """Whether jobs wait in a queue. Inside an allocation they start at once."""
        return self.scheduler != "local" and not allocation

    def launcher_for(self, transport: Transport) -> Launcher:
        default: Launcher = "srun" if self.scheduler == "slurm" else "mpirun"
        return self.software(transport).launcher or default

    @property
    def made_by(self) -> str:
        """Where the driver comes from: the records' `builder`."""
        return "image" if self.image.file else self.builder

    @property
    def launches_inside(self) -> bool:
        """Whether the image's own mpirun starts the ranks: by default, on a plain computer."""
        named = self.launcher or self.launcher_program or self.reframe or self.image.libraries
        default = "image" if self.oversubscribes and not named else "host"
        return bool(self.image.file) and (self.image.launcher or default) == "image"

    @property
    def oversubscribes(self) -> bool:
        return self.scheduler == "local" and self.max_nodes == 1 and not self.simulate


def read_site(name: str) -> Site:
    """A built-in site, or the one in a file. It is named after the file unless it has a name."""
    path = yamlfile.find(name, BUILTIN, "site")
    site = yamlfile.load(path, Site)
    changes: dict[str, object] = {} if "name" in site.model_fields_set else {"name": path.stem}
    if site.machine and (beside := path.parent / Path(site.machine).expanduser()).is_file():
        changes["machine"] = str(beside.resolve())
    for name, field in (("reframe", "config"), ("spack", "config"), ("image", "file")):
        section = getattr(site, name)
        if relative := getattr(section, field, None):
            file = (path.parent / Path(relative).expanduser()).resolve()
            # A flag may yet replace the image.
            if name != "image" and not file.is_file():
                raise InputError(f"{path}: {name}.{field}: {file} does not exist")
            changes[name] = section.model_copy(update={field: str(file)})
    return yamlfile.validate(site.model_dump() | changes, Site, str(path))
