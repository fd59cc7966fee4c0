"""`tidesort build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.cli import options
from tidesort.cli.output import say
from tidesort.harness import direct
from tidesort.harness.launch.software import build_with_cmake
from tidesort.schema.sites import Software


def command(
    site: options.SiteName = None,
    builder: options.Builder = None,
    software: Annotated[Path | None, Option(hidden=True)] = None,
    link: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """Build the backends, unless they are cached, and print the build's prefix."""
    # The hidden flags serve the checks' build fixture.
    if software and link:
        link.unlink(missing_ok=True)
        link.symlink_to(build_with_cmake(Software.model_validate_json(software.read_bytes())))
        return
    where = options.chosen_site(site)
    where = options.with_builder(where, builder or where.builder)
    prefix = direct.built(where, "mpi")
    shmem = direct.built(where, "shmem") if where.shmem else prefix
    if not where.simulate and not (shmem / "bin/tidesort-bench-shmem").exists():
        say("No OpenSHMEM was found, so the shmem backend is left out.")
    print(prefix)
