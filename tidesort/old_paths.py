"""The import paths of earlier releases, which keep working. The package itself uses none."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each released module, and the modules that hold its names now.
MOVED = {
    "analysis.tables": "report.tables.timings",
    "builds": "library.builds",
    "document.blocks": "report.blocks",
    "plots.bluetides": "report.plots.bluetides",
    "plots.steps": "report.plots.bluewaters",
    "publish.notebook": "paper.notebook",
    "records": "schema.records schema.catalogue",
    "report.plots.steps": "report.plots.bluewaters",
    "results": "schema.results",
    "sections.model": "paper.sections.model report.plots.predicted",
    "sections.network": "report.sections.network",
    "sections.performance": "report.sections.performance",
    "sections.reproduction": "paper.sections.reproduction report.sections.performance",
    "sections.traces": "report.sections.traces",
    "verdicts.acceptance": "analysis.verdicts.acceptance analysis.verdicts.rules",
    "verdicts.comparison": "analysis.verdicts.comparison",
    "verdicts.references": "analysis.verdicts.references",
    "verdicts.runs": "schema.runs analysis.verdicts.series",
}
_PREFIX = "tidesort."
# The packages of those modules are empty, but for the two that still exist.
_GONE = {old.partition(".")[0] for old in MOVED} - {"analysis", "report"}
_HOMES = dict.fromkeys(_GONE, "") | MOVED


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or (homes := _HOMES.get(name[len(_PREFIX) :])) is None:
            return None
        return ModuleSpec(name, self, loader_state=homes.split(), is_package=not homes)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        for home in module.__spec__.loader_state:
            for name, value in vars(import_module(_PREFIX + home)).items():
                if not name.startswith("_"):
                    vars(module).setdefault(name, value)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
