"""`python -m tidesort`, for scripts that cannot rely on the path."""

from tidesort.cli import main

main()
