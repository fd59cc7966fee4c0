"""Where the folders that travel with the package are: in the wheel, or in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_BUNDLED = _PACKAGE / "bundled"

# Only `tidesort-mpsort` has this file, which its installation compiled.
INSTALLED_LIBRARY = _PACKAGE / "libtidesort.so"

ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parent
BACKENDS = ROOT / "backends"
CHECKS = ROOT / "reframe"
DATA = ROOT / "data"
SPACK_ENVIRONMENT = ROOT / "spack.yaml"
