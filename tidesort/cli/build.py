"""`tidesort build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tidesort.cli import options
from tidesort.cli.output import say
from tidesort.harness import direct
from tidesort.harness.launch.software import link_build
from tidesort.library.errors import TidesortError
from tidesort.schema.sites import Software


def command(
    site: options.SiteName = None,
    builder: options.Builder = None,
    software: Annotated[Path | None, Option(hidden=True)] = None,
    link: Annotated[Path | None, Option(hidden=True)] = None,
    optional: Annotated[bool, Option("--optional", hidden=True)] = False,
) -> None:
    """Build the backends, and print the folder that holds them.

    Other commands build on first use. Builds are cached in $TIDESORT_CACHE, or else in
    ~/.cache/tidesort, which is safe to delete between runs.
    """
    # The hidden flags serve the checks' build fixture.
    if software and link:
        link_build(Software.model_validate_json(software.read_bytes()), link, optional)
        return
    where = options.chosen_site(site)
    where = options.with_builder(where, builder or where.builder)
    prefix = direct.built(where, "mpi")
    try:
        shmem = direct.built(where, "shmem") if where.shmem else prefix
    except TidesortError as error:
        say(f"The shmem backend is left out: {error}")
    else:
        if not where.simulate and not (shmem / "bin/tidesort-bench-shmem").exists():
            say("No OpenSHMEM was found, so the shmem backend is left out.")
    print(prefix)
