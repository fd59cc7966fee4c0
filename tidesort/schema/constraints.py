"""Slurm's constraints on a node's features, as `man sbatch` defines them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_TOKEN = re.compile(r"[&,|()\[\]]|[^&,|()\[\]]+")
_CLOSING = {"(": ")", "[": "]"}


@dataclass
class _Group:
    closing: str = ""
    value: bool = True
    either: bool = False  # Whether the next operand joins by "or".


def satisfies(features: Collection[str], constraint: str) -> bool:
    """Whether a node with these features can be one of those that the constraint asks for.

    `&` and `|` apply from left to right, with no precedence. In `[a*2&b*4]` the counts ask for
    nodes of two kinds, and so either will do. Raises `ValueError` if brackets do not pair up.
    """
    groups = [_Group()]
    counted = False
    for token in _TOKEN.findall(constraint):
        if token in _CLOSING:
            groups.append(_Group(_CLOSING[token]))
        elif token in ("&", ",", "|"):
            groups[-1].either = token == "|" or (counted and groups[-1].closing == "]")
        elif token in _CLOSING.values():
            if (inner := groups.pop()).closing != token:
                raise ValueError(f"has a {token} that closes nothing")
            _join(groups[-1], inner.value)
        else:
            feature, star, _ = token.partition("*")
            counted = bool(star)
            if feature:
                _join(groups[-1], feature in features)
    if groups[-1].closing:
        raise ValueError(f"lacks a {groups[-1].closing}")
    return groups[0].value


def _join(group: _Group, value: bool) -> None:
    group.value = (group.value or value) if group.either else (group.value and value)
