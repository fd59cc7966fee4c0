"""Writes the flags of every command into `docs/commands.md`, from the texts of `--help`."""

import re
from collections import Counter
from inspect import cleandoc
from typing import Any

import typer.main

from tidesort.cli import COMMANDS, app_of
from tidesort.library import resources

PAGE = resources.ROOT / "docs/commands.md"
_MARKER = "<!-- make commands-page writes the rest from tidesort/cli/. -->\n"


def page() -> str:
    """The page as it should be. What stands above the marker is written by hand."""
    group: Any = typer.main.get_command(app_of(COMMANDS))
    params = {
        name: [each for each in group.commands[name].params if not each.hidden] for name in COMMANDS
    }
    uses = Counter(_entry(each) for own in params.values() for each in own if _is_flag(each))
    # Where a flag has several meanings, the commonest is the shared one.
    commonest = {entry.split()[1]: entry for entry, count in uses.most_common()[::-1] if count > 1}
    shared = sorted(commonest.values())
    parts = [PAGE.read_text("utf-8").partition(_MARKER)[0] + _MARKER]
    for name, own in params.items():
        parts += [f"## {name}\n", _code(cleandoc(group.commands[name].help)) + "\n"]
        if entries := [_entry(each) for each in own if _entry(each) not in shared]:
            parts.append("".join(entries))
        if flags := [f"`{each.opts[0]}`" for each in own if _entry(each) in shared]:
            parts.append(f"Shared flags: {', '.join(flags)}.\n")
    return "\n".join([*parts, "## Shared flags\n", "".join(shared)])


def _is_flag(param: Any) -> bool:
    return bool(param.param_type_name == "option")


def _entry(param: Any) -> str:
    name = param.metavar or ""
    if _is_flag(param):
        name = f"{'/'.join([*param.opts, *param.secondary_opts])} {name}".strip()
    default = param.show_default if isinstance(param.show_default, str) else param.default
    note = " Required." if param.required and _is_flag(param) else ""
    if default is not None and not isinstance(default, bool):
        note = f" Default: {getattr(default, 'value', default)}."
    return f"- `{name}`: {_code(param.help)}{note}\n"


def _code(text: str) -> str:
    """Flags, variables and paths in the home folder are set as code."""
    return re.sub(r"(--|\$|~/)[\w./-]*\w", r"`\g<0>`", text)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
