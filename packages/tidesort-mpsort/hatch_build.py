"""Takes the binding and the C++ from tidesort's own folders, and compiles the wheel's library."""

import os
import shutil
import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_HERE = Path(__file__).resolve().parent
# An sdist holds its own copy of the checkout's folders.
_ROOT = _HERE if (_HERE / "PKG-INFO").exists() else _HERE.parents[1]
_BINDING = sorted((_ROOT / "tidesort/library").glob("*.py"))

# The package `tidesort` cannot be imported before it is installed, but this folder of it can.
sys.path.append(str(_ROOT / "tidesort"))
builds = import_module("library.builds")


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":
            files = [_ROOT / "LICENSE", *_BINDING, *builds.sources()]
            added = {str(file): str(file.relative_to(_ROOT)) for file in files}
        else:
            added = {str(file): f"mpsort/library/{file.name}" for file in _BINDING}
            added[str(self._compile())] = "mpsort/libtidesort.so"
            build_data.update(pure_python=False, infer_tag=True)
        build_data["force_include"].update(added)

    def _compile(self) -> Path:
        self._prefix = Path(tempfile.mkdtemp(prefix="tidesort-"))
        variant = replace(builds.LIBRARY, mpi_compiler=os.environ.get("MPICXX"))
        try:
            builds.compile_into(self._prefix, variant)
        except builds.TidesortError as error:
            sys.exit(f"tidesort-mpsort: {error}")
        # What CMake says includes its warning that Highway is missing.
        print((self._prefix / "build.log").read_text("utf-8", "replace"), file=sys.stderr)
        return (self._prefix / builds.LIBRARY_FILE).resolve()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            shutil.rmtree(self._prefix)
