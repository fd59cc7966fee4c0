"""The build cache."""

from tidesort.library.builds import Variant, build


def test_a_run_time_setting_shares_the_default_build():
    prefix = build(Variant(setup=("export UCX_TLS=self", "echo $RANDOM")))
    assert prefix == build()
    assert (prefix / "bin/tidesort-bench-mpi").exists()
    assert (prefix / "lib/libtidesort.so").exists()
