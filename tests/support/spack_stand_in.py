"""Stands in for `spack -e ENVIRONMENT install`, where Spack cannot be had.

It follows the environment's paths, runs the real recipe, and makes the recipe's CMake call against
the system's MPI and Highway. It resolves no dependencies, so it proves nothing about Spack itself.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

import yaml

# Installs share this build folder, and do not optimise: that proves the same, sooner.
BUILD_VARIABLE = "STAND_IN_BUILD"
VERSION_VARIABLE = "STAND_IN_VERSION"


class Prefix(str):
    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Prefix(f"{self}/{name}")


class Spec:
    def __init__(self, variants, dependencies):
        self.variants = {name: SimpleNamespace(value=value) for name, value in variants.items()}
        self._dependencies = dependencies

    def satisfies(self, text):
        asked = parse(text).items()
        return all(name in self.variants and self.variants[name].value == v for name, v in asked)

    def __getitem__(self, name):
        if not any(each == name and self.satisfies(when) for each, when in self._dependencies):
            raise KeyError(f"the recipe uses {name} without depending on it")
        return SimpleNamespace(prefix=Prefix("/usr"), mpicxx="/usr/bin/mpicxx")


class CMakePackage:
    def define(self, name, value):
        if isinstance(value, bool):
            return f"-D{name}:BOOL={'ON' if value else 'OFF'}"
        return f"-D{name}:STRING={value}"

    def define_from_variant(self, name, variant):
        return self.define(name, self.spec.variants[variant].value)


def parse(spec):
    switches = {name: sign == "+" for sign, name in re.findall(r"([+~])(\w+)", spec)}
    return switches | dict(re.findall(r"(\w+)=(\w+)", spec))


def version():
    return os.environ.get(VERSION_VARIABLE, "1.0.0")


def cmake_arguments(recipe, spec):
    defaults, dependencies = {}, []
    package = ModuleType("spack.package")
    package.license = package.version = lambda text: None
    package.variant = lambda name, default, **_: defaults.update({name: default})
    package.depends_on = lambda text, when="", type=None: dependencies.append(
        (re.match(r"[\w-]+", text)[0], when)
    )
    modules = {"spack.package": package}
    if version().startswith("0."):
        package.CMakePackage = CMakePackage
    else:
        cmake = SimpleNamespace(CMakePackage=CMakePackage)
        modules["spack_repo.builtin.build_systems.cmake"] = cmake
    with patch.dict(sys.modules, modules):
        tidesort = runpy.run_path(str(recipe))["Tidesort"]()
    if unknown := parse(spec).keys() - defaults.keys():
        sys.exit(f"==> Error: No such variant {unknown} for spec: '{spec}'")
    tidesort.spec = Spec(defaults | parse(spec), dependencies)
    return tidesort.cmake_args()


def follow(environment):
    """The recipe, the sources and the spec that an environment names."""
    manifest = yaml.safe_load((environment / "spack.yaml").read_text())["spack"]
    path = manifest["repos"][0 if version().startswith("0.") else "tidesort"]
    repository = Path(path.replace("$env", str(environment)))
    namespace = yaml.safe_load((repository / "repo.yaml").read_text())["repo"]["namespace"]
    assert repository.parts[-2:] == ("spack_repo", namespace)
    assert all((environment / name).is_file() for name in manifest.get("include", []))
    (spec,) = manifest["specs"]
    sources = environment / manifest["develop"]["tidesort"]["path"]
    return repository / "packages/tidesort/package.py", sources, spec


def install(environment):
    recipe, sources, spec = follow(environment)
    arguments = cmake_arguments(recipe, spec)
    shared = Path(os.environ[BUILD_VARIABLE])
    subprocess.run(["cp", "-rn", f"{sources}/.", shared / "sources"], check=True)
    subprocess.run(["diff", "-r", sources, shared / "sources"], check=True)
    build = shared / "build"
    configure = ["-S", shared / "sources", "-B", build, "-DCMAKE_BUILD_TYPE=None"]
    for step in (
        [*configure, "-U", "TIDESORT_*", *arguments],
        ["--build", build, "--parallel", "2"],
        ["--install", build, "--prefix", environment / ".spack-env/view"],
    ):
        subprocess.run(["cmake", *step], check=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--version"]:
        print(version())
    elif sys.argv[1:] == ["--no-env", "config", "get", "packages"]:
        print("packages: {}")
    else:
        flag, folder, verb = sys.argv[1:]
        assert (flag, verb) == ("-e", "install")
        install(Path(folder))
