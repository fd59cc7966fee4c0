"""The flags that several commands share, and what they select."""

from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

from tidesort.harness.launch import launchers
from tidesort.harness.preparation import SIMULATED, load_site
from tidesort.library.errors import InputError
from tidesort.schema import machines, sites, sweeps, yamlfile
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.counts import parse_count
from tidesort.schema.faults import FAULTS, Fault
from tidesort.schema.limits import parse_share
from tidesort.schema.records import Point
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep
from tidesort.schema.wording import plural

Value = TypeVar("Value")

RESULTS = Path("results")
# The flag behind each field whose name differs.
_FLAGS = {
    "backends": "--backend",
    "inputs": "--input",
    "seeds": "--seed",
    "shapes": "--item-bytes/--key-bytes",
    "probes": "NAME",
    "image.launcher": "--image-launcher",
}


def _one_of(folder: Path) -> str:
    return f"A YAML file, or one of: {', '.join(yamlfile.builtin_names(folder))}."


MACHINES = _one_of(machines.BUILTIN)
SweepName = Annotated[
    str | None,
    Argument(metavar="SWEEP", help=f"What to run. {_one_of(sweeps.BUILTIN)}", show_default="local"),
]
_SITES = f"Where to run. {_one_of(sites.BUILTIN)} sim-MACHINE is a simulated site."
SiteName = Annotated[
    str | None,
    Option(
        "--site",
        metavar="SITE",
        help=_SITES,
        show_default="local",
    ),
]
Simulate = Annotated[
    str | None, Option(metavar="MACHINE", help=f"Simulate this machine under SimGrid. {MACHINES}")
]
Builder = Annotated[
    str | None, Option(metavar="NAME", help="Build with cmake or spack.", show_default="the site's")
]
Image = Annotated[
    Path | None, Option(metavar="FILE", help="Run this Apptainer image instead of building.")
]
ImageLauncher = Annotated[
    str | None,
    Option(
        metavar="host|image",
        help="Start the ranks with the host's launcher or the image's.",
        show_default="image on a plain computer, else host",
    ),
]
ItemBytes = Annotated[
    int | None,
    Option(metavar="N", help="The size of an item, with its key.", show_default="the key's size"),
]
KeyBytes = Annotated[
    int, Option(metavar="N", help="The size of a key: a multiple of 8, up to 256.")
]
Levels = Annotated[
    str, Option(metavar="N", help="How many exchanges move the items: auto, or 1 to 8.")
]
Combine = Annotated[
    str, Option(metavar="auto|on|off", help="Combine the small messages that leave a node.")
]
Threads = Annotated[str, Option(metavar="N", help="Threads per rank.")]
Seed = Annotated[str, Option(metavar="N", help="The seed of the random input.")]
RanksPerNode = Annotated[
    str | None, Option(metavar="N", help="Ranks on each node.", show_default="fill the node")
]
Account = Annotated[
    str | None, Option(metavar="NAME", help="The account to charge.", show_default="the site's")
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The results folder.", show_default="a new one under results/"),
]
Budget = Annotated[float | None, Option(metavar="N", help="Use at most this many node-hours.")]
Launches = Annotated[int | None, Option(metavar="N", help="Launch each point this many times.")]
Backends = Annotated[
    list[str] | None,
    Option("--backend", metavar="NAME", help="Run only this backend. Repeat the flag for several."),
]
MaxRanks = Annotated[str | None, Option(metavar="N", help="Leave out points with more ranks.")]
Timeout = Annotated[
    str | None,
    Option(metavar="TIME", help="Fail a point that takes longer than this, such as 90s."),
]
Duration = Annotated[
    str | None, Option(metavar="TIME", help="Soak every node for this long, such as 8h or 1h30m.")
]
Inject = Annotated[
    str | None, Option(metavar="FAULT", help=f"Plant a fault, to see it caught: {FAULTS}.")
]
Trace = Annotated[bool, Option("--trace", help="Record each rank's timeline.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Limits = Annotated[
    Path | None, Option(metavar="FILE", help="Judge the run against the limits in this YAML file.")
]
Tolerance = Annotated[str, Option(metavar="PERCENT", help="Ignore changes smaller than this.")]
JUnit = Annotated[Path | None, Option(metavar="FILE", help="Also write the verdict as JUnit XML.")]
Markdown = Annotated[
    Path | None, Option(metavar="FILE", help="Also write the verdict as Markdown.")
]


def _parsed(flag: str, parse: Callable[[str], Value], text: str) -> Value:
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from error


def count(flag: str, text: str) -> int:
    return _parsed(flag, parse_count, text)


def share(flag: str, text: str) -> float:
    return _parsed(flag, parse_share, text)


def duration(text: str | None) -> str | None:
    return None if text is None else _parsed("--duration", sweeps.soak_duration, text)


def fault(text: str | None) -> Fault | None:
    if text is None:
        return None
    parsed = _parsed("--inject", Fault, text.lower())
    if parsed.kind == "slow" and not 1 < parsed.slowdown <= 1e6:
        raise InputError(f"--inject: slow needs a factor above 1, up to 1e6, not {text!r}")
    return parsed


def ranks(text: str) -> int:
    if not 1 <= (number := count("--ranks", text)) < 2**31:
        raise InputError(f"--ranks: must be 1 to {2**31 - 1:,}, not {text}")
    return number


def require_tuned_backend(sweep: Sweep) -> None:
    """Baselines ignore levels and threads, so asking them alone for those is an error."""
    asked = sweep.levels[0] not in ("auto", 1) or sweep.threads != [1]
    asked |= sweep.combine == ["on"]
    if asked and not any(BACKENDS[backend].tuned for backend in sweep.backends):
        raise InputError(
            f"the {sweep.backends[0]} backend has one level and one thread, and combines nothing. "
            "Leave out --levels, --threads and --combine, or use --backend mpi"
        )


def site_name(site: str | None, simulate: str | None) -> str | None:
    """`--simulate MACHINE` is short for `--site sim-MACHINE`."""
    if site and simulate:
        raise InputError("give --site or --simulate, not both")
    return SIMULATED + simulate if simulate else site


def chosen_site(name: str | None, account: str | None = None, stored: Site | None = None) -> Site:
    """The site that is named, or else that of the run to resume, or else this computer."""
    site = stored if stored and not name else load_site(name or "local")
    fields = site.model_dump() | {"account": account or site.account}
    return yamlfile.validate(fields, Site, "--account")


def with_builder(
    site: Site, builder: str | None, image: Path | None = None, launcher: str | None = None
) -> Site:
    """The site, with the flags in place of its own builder or image. The image is checked."""
    if builder and image:
        raise InputError("an image needs no build: give --image or --builder, not both")
    file = None if builder else str(image.resolve()) if image else site.image.file
    if launcher and not file:
        raise InputError("--image-launcher needs an image. Add --image FILE")
    fields = site.model_dump()
    fields["builder"] = builder or site.builder
    fields["image"] |= {"file": file, "launcher": launcher or site.image.launcher}
    site = _from_flags(fields, Site, ["builder", "image.launcher"])
    if file:
        launchers.kind(site, "mpi")
    return site


def sweep_from_flags(**fields: object) -> Sweep:
    given = {name: value for name, value in fields.items() if value is not None}
    return _from_flags(given, Sweep, fields)


def _from_flags(
    fields: dict[str, object], model: type[yamlfile.Model], flagged: Collection[str]
) -> yamlfile.Model:
    """An error in one of the `flagged` fields names its flag."""
    try:
        return yamlfile.validate(fields, model, "")
    except InputError as error:
        line = str(error).splitlines()[0]
        field, _, cause = line.partition(": ")
        if (name := field.partition("[")[0]) not in flagged:
            raise InputError(line) from error
        flag = _FLAGS.get(name) or f"--{name.replace('_', '-')}"
        raise InputError(f"{flag}: {cause}") from error


def with_flags(sweep: Sweep, **flags: object) -> Sweep:
    """The sweep, with the flags that were given in place of its fields."""
    given = {name: value for name, value in flags.items() if value is not None}
    return _from_flags(sweep.model_dump(exclude_unset=True) | given, Sweep, given)


def selected(points: list[Point], backends: list[str] | None, max_ranks: str | None) -> list[Point]:
    names = [name.strip().lower() for text in backends or [] for name in text.split(",")]
    if unknown := set(names) - set(BACKENDS):
        raise InputError(f"--backend must be one of {', '.join(BACKENDS)}, not {min(unknown)!r}")
    most = None if max_ranks is None else count("--max-ranks", max_ranks)
    kept = [
        p for p in points if p.backend in (names or BACKENDS) and (most is None or p.ranks <= most)
    ]
    if not kept:
        has = ", ".join(sorted({point.backend for point in points}))
        fewest = min(point.ranks for point in points)
        raise InputError(
            f"the filter matches no point. The sweep's backends are {has}, and its smallest point "
            f"has {plural(fewest, 'rank')}. Change --backend or --max-ranks"
        )
    return kept


def folder_stem(name: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in name[:64])


def new_folder(name: str) -> Path:
    stem = f"{folder_stem(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    taken = len(list(RESULTS.glob(f"{stem}*")))
    return RESULTS / (f"{stem}.{taken}" if taken else stem)
