"""The maintainers' programs. They run from a checkout, and are not in the wheel."""
