"""The flags that several commands share, and what they select."""

from collections.abc import Callable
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

Value = TypeVar("Value")

RESULTS = Path("results")
# The flag behind each of a sweep's fields whose name differs.
_FLAGS = {
    "backends": "--backend",
    "inputs": "--input",
    "seeds": "--seed",
    "shapes": "--item-bytes/--key-bytes",
    "probes": "NAME",
}


def _one_of(folder: Path) -> str:
    return f"A YAML file, or one of: {', '.join(yamlfile.builtin_names(folder))}."


MACHINES = _one_of(machines.BUILTIN)
SweepName = Annotated[
    str | None,
    Argument(metavar="[SWEEP]", help=_one_of(sweeps.BUILTIN), show_default="local"),
]
_SITES = f"{_one_of(sites.BUILTIN)} sim-MACHINE simulates a machine."
SiteName = Annotated[
    str | None, Option("--site", metavar="SITE", help=_SITES, show_default="local")
]
Simulate = Annotated[str | None, Option(metavar="MACHINE", help=f"Run under SimGrid. {MACHINES}")]
Builder = Annotated[str | None, Option(help="cmake or spack.", show_default="the site's, or cmake")]
Image = Annotated[
    Path | None, Option(metavar="FILE", help="Run this Apptainer image, and build nothing.")
]
ImageLauncher = Annotated[
    str | None,
    Option(
        help="Whose launcher starts an image's ranks: host or image.",
        show_default="on a plain computer image, else host",
    ),
]
Combine = Annotated[str, Option(help="Combine a node's messages: auto, on or off.")]
Account = Annotated[str | None, Option(help="The account to charge, in place of the site's.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The results folder.")]
Budget = Annotated[float | None, Option(help="The most node-hours to use.")]
Launches = Annotated[int | None, Option(help="Separate launches of each point.")]
Backends = Annotated[list[str] | None, Option("--backend", help="Keep only this backend.")]
MaxRanks = Annotated[str | None, Option(metavar="P", help="Keep only points up to P ranks.")]
Timeout = Annotated[str | None, Option(help="The time after which a point fails, as 90s.")]
Duration = Annotated[
    str | None, Option(metavar="TIME", help="Soak: test every node for this long, as 8h.")
]
Inject = Annotated[str | None, Option(metavar="FAULT", help=f"Plant {FAULTS}.")]
Trace = Annotated[bool, Option("--trace", help="Keep what each rank did when.")]
Json = Annotated[bool, Option("--json", help="Print records alone on standard output.")]
JsonVerdict = Annotated[bool, Option("--json", help="Print the verdict as one JSON object.")]
Tolerance = Annotated[str, Option(metavar="SHARE", help="The change that does not count.")]
JUnit = Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Also write Markdown.")]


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
            f"{sweep.backends[0]} takes --levels auto or 1, --threads 1, and no --combine"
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
        raise InputError("--image-launcher needs --image")
    fields = site.model_dump()
    fields["builder"] = builder or site.builder
    fields["image"] |= {"file": file, "launcher": launcher or site.image.launcher}
    site = yamlfile.validate(fields, Site, "flags")
    if file:
        launchers.kind(site, "mpi")
    return site


def sweep_from_flags(**fields: object) -> Sweep:
    """A sweep from a command's flags. An error names the flag."""
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return yamlfile.validate(given, Sweep, "")
    except InputError as error:
        line = str(error).splitlines()[0]
        field, _, cause = line.partition(": ")
        if (name := field.removesuffix("[0]")) not in fields:
            raise InputError(line) from error
        flag = _FLAGS.get(name) or f"--{name.replace('_', '-')}"
        raise InputError(f"{flag}: {cause}") from error


def with_flags(sweep: Sweep, **flags: object) -> Sweep:
    """The sweep, with the flags that were given in place of its fields."""
    given = {name: value for name, value in flags.items() if value is not None}
    return yamlfile.validate(sweep.model_dump(exclude_unset=True) | given, Sweep, "flags")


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
            f"the filter matches no point: the sweep has {has}, from {fewest} ranks up"
        )
    return kept


def folder_stem(name: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in name[:64])


def new_folder(name: str) -> Path:
    stem = f"{folder_stem(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    taken = len(list(RESULTS.glob(f"{stem}*")))
    return RESULTS / (f"{stem}.{taken}" if taken else stem)
