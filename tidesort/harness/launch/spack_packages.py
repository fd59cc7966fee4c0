"""What a site's fabric and scheduler ask of the packages in the Spack environment."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from tidesort.schema.sites import Fabric, Scheduler, Spack

_PROVIDERS: dict[Fabric, tuple[str, ...]] = {  # libfabric's, of which any one drives the fabric.
    "infiniband": ("verbs",),
    "slingshot": ("cxi",),
    "omnipath": ("opx", "psm2"),
    "efa": ("efa",),
    "tcp": ("tcp",),
}
_BEYOND_UCX = ("slingshot", "omnipath", "efa")  # Open MPI reaches these through libfabric.
_NO_PBS = (
    "Open MPI must be built against this site's PBS, and Spack does not know where that is. "
    "Declare openpbs or torque as an external, or declare the site's own MPI: see docs/install.md"
)


@dataclass
class SitePackages:
    """The `packages` sections that Spack has without ours, and the site's settings."""

    sections: list[dict[str, Any]]
    settings: Spack
    scheduler: Scheduler

    @classmethod
    def read(cls, texts: Iterable[bytes], settings: Spack, scheduler: Scheduler) -> "SitePackages":
        sections = []
        for text in texts:
            # Spack itself reports a file that it cannot read. It marks an override with `::`.
            with suppress(yaml.YAMLError, LookupError, TypeError, ValueError):
                packages = yaml.safe_load(re.sub(rb"::(?=\s)", b":", text))["packages"]
                sections.append({name: dict(each) for name, each in dict(packages).items()})
        return cls(sections, settings, scheduler)

    def _values(self, package: str, field: str) -> list[Any]:
        return [each[package][field] for each in self.sections if field in each.get(package, {})]

    def _externals(self, package: str) -> list[str]:
        """Each one's entry as text, which holds its spec."""
        return [
            str(entry) for listed in self._values(package, "externals") for entry in listed or ()
        ]

    @property
    def _has_another_mpi(self) -> bool:
        named = re.findall(r"\^\S*(?:mpi|mvapich)\S*", self.settings.variants or "")
        if named := named + self._values("mpi", "require"):
            return "openmpi" not in str(named)
        return False in self._values("mpi", "buildable") and not self._externals("openmpi")

    @property
    def _needs_pbs(self) -> bool:
        builds_open_mpi = not self._has_another_mpi and not self._externals("openmpi")
        return self.scheduler in ("pbs", "torque") and builds_open_mpi

    def apply(self, packages: dict[str, Any]) -> None:
        """Changes the section of spack.yaml, which only prefers InfiniBand."""
        fabric = self.settings.fabric
        required = {}
        if fabric:
            providers = ",".join(_PROVIDERS[fabric])
            required["libfabric"] = f"fabrics={providers}"
            packages["libfabric"]["prefer"] = [f"fabrics={providers},rxm,shm"]
            required["openmpi"] = "fabrics=ofi,ucx" if fabric in _BEYOND_UCX else "fabrics=ucx"
            if fabric == "infiniband":
                required["ucx"] = "+verbs"
            else:
                packages["ucx"]["prefer"] = ["+cma"]
        if self.scheduler == "slurm":
            packages["openmpi"]["prefer"].insert(1, "schedulers=slurm")
        if self._needs_pbs:
            required["openmpi"] = f"{required.get('openmpi', '')} schedulers=tm".strip()
            packages["pbs"] = {"buildable": False}
        if required and not self._has_another_mpi:
            # Or Spack would avoid a requirement that it cannot meet by taking another MPI.
            packages["mpi"] = {"require": ["openmpi"]}
        for name in ("openmpi", "ucx", "libfabric"):
            if self._externals(name):
                del packages[name]  # A preference that it does not meet would build another.
            elif name in required:
                message = f"this site needs {name} {required[name]}"
                packages[name]["require"] = [{"spec": required[name], "message": message}]

    def problem(self) -> str | None:
        """What Spack would not refuse, or not explain.

        It credits an external with any value of `fabrics` that is asked for, and does not look at
        what an external depends on. So a `require` cannot show that the fabric is there.
        """
        if self._needs_pbs and not (self._externals("openpbs") or self._externals("torque")):
            return _NO_PBS
        if not (fabric := self.settings.fabric) or fabric == "tcp":
            return None
        needed: dict[str, tuple[str, ...]] = {}
        if not self._has_another_mpi and self._externals("openmpi"):
            if fabric == "infiniband":
                needed["openmpi"] = ("ucx", "verbs")
            elif fabric != "omnipath" or not self._offers("openmpi", ("psm2",)):
                needed = {"openmpi": ("ofi",), "libfabric": _PROVIDERS[fabric]}
        elif not self._has_another_mpi and fabric in _BEYOND_UCX and self._externals("libfabric"):
            needed["libfabric"] = _PROVIDERS[fabric]
        if "=sos" in (self.settings.variants or "") and self._externals("libfabric"):
            needed["libfabric"] = _PROVIDERS[fabric]
        for name, fabrics in needed.items():
            if not self._offers(name, fabrics):
                return (
                    f"fabric: {fabric} needs {name} with fabrics={' or '.join(fabrics)}, and "
                    f"Spack has no such external. Declare one, as `spack external find {name}` "
                    "does, or change fabric in the site file"
                )
        return None

    def _offers(self, package: str, fabrics: tuple[str, ...]) -> bool:
        """An external that does not state its fabrics is taken on trust."""
        stated = (re.search(r"fabrics:?=([\w,]+)", spec) for spec in self._externals(package))
        return any(not found or set(fabrics) & set(found[1].split(",")) for found in stated)
