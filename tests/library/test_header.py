"""What a compiler says of `tidesort.hpp` under an older standard."""

from support.commands import call

from tidesort.library.resources import ROOT


def test_cpp17_gives_one_error_with_the_fix():
    flags = ["-std=c++17", "-fsyntax-only", "-I", ROOT / "backends/include"]
    said = call("mpicxx", *flags, ROOT / "examples/sort.cpp", status=1).stderr
    (error,) = [line for line in said.splitlines() if "error:" in line]
    assert "needs C++20, so compile with -std=c++20" in error
