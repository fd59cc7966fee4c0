"""Reading a user's YAML file into a pydantic model, or saying what is wrong with it."""

import re
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from tidesort.library.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 100_000  # With aliases expanded.

_ADVICE = {
    "'\\t'": "Indent with spaces",
    "'`'": "Remove the code fence",
    "mapping values are not allowed": (
        "Check the indentation, and that an ordinary space follows the colon here and above"
    ),
    "expected ',' or ']'": "Close the list with ], here or on the line before",
    "expected ':'": "Put a colon and an ordinary space after the name on the line before",
}

Model = TypeVar("Model", bound=BaseModel)


class FileModel(BaseModel):
    """A section of a user's file. Field names ignore case, and an unknown one is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        fields = {}
        for key, value in data.items():
            name = key if key in valid else re.sub(r"[- ]", "_", str(key).lower())
            if name not in valid:
                guess = _guess(name, valid)
                raise ValueError(f"unknown field {key!r}.{guess} Valid fields: {', '.join(valid)}")
            if name in fields:
                raise ValueError(f"{name!r} is given twice. Keep one")
            fields[name] = 1 if name == "format" and value == "1" else value
        return fields


def _guess(name: str, valid: list[str]) -> str:
    close = get_close_matches(name, valid, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def builtin_names(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.yaml"))


def find(name: str, folder: Path, what: str) -> Path:
    """The file that `name` stands for: a built-in one in `folder`, or else a path."""
    names = builtin_names(folder)
    if name.lower() in names:
        return folder / f"{name.lower()}.yaml"
    if not Path(name).exists():
        raise InputError(
            f"no {what} {name!r}: it is neither a file nor a built-in name.{_guess(name, names)} "
            f"Give the path of a YAML file, or one of: {', '.join(names)}"
        )
    return Path(name)


def read_at_most(path: Path, size: int, refusal: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(size + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path") from error
    if len(content) > size:
        raise InputError(f"{path} is over {refusal}")
    return content


def load_named(name: str, folder: Path, model: type[Model]) -> Model:
    """A built-in file or a path. Without a `name` field, it is named after the file."""
    path = find(name, folder, model.__name__.lower())
    loaded = load(path, model)
    named = "name" in loaded.model_fields_set
    return loaded if named else loaded.model_copy(update={"name": path.stem})


def load(path: Path, model: type[Model]) -> Model:
    """The file as a `model`. Raises `InputError` with the file, the field and the fix."""
    content = read_at_most(path, MAX_BYTES, f"{MAX_BYTES // 1024} KiB. Is it the right file?")
    try:
        data = yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        fix = "".join(f". {advice}" for sign, advice in _ADVICE.items() if sign in cause)
        raise InputError(f"{path}{line}: {cause}{fix}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML text. Save it as UTF-8") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} holds no fields. Write one 'name: value' on each line")
    return validate(data, model, str(path))


def validate(data: dict[str, Any], model: type[Model], source: str) -> Model:
    """`data` as a `model`. Raises `InputError`, with one line for each wrong field."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines = []
        for problem in error.errors()[:10]:
            field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
            text = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
            if problem["type"] in ("list_type", "tuple_type"):
                text = "must be a list"
            if problem["type"] == "missing":
                text = "this field is required. Add it"
            if problem["type"] == "model_type":
                text = "needs 'name: value' fields, indented below it"
            if problem["type"] not in ("value_error", "missing"):
                text += f", not {repr(problem['input'])[:60]}"
            field = field.lstrip(".").removesuffix(".value")
            lines.append(": ".join(filter(None, [source, field, text])))
        raise InputError("\n".join(lines)) from error


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.BaseLoader):
    """Leaves values as text for the model, so `010`, `1:30` and `no` keep their meaning.

    Only plain decimal integers are typed here, and a null field is unset.
    """

    _depth = _values = 0

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        """Bounds the nesting, and the size with aliases expanded, which pydantic would walk."""
        before, self._depth = self._values, self._depth + 1
        if self._depth > MAX_DEPTH + 1:
            raise _refusal(f"nested more than {MAX_DEPTH} deep", self.get_mark())
        node = super().compose_node(parent, index)
        self._depth -= 1
        own = 0 if isinstance(parent, yaml.MappingNode) and index is None else 1  # Not the keys.
        self._values = before + self._sizes.setdefault(node, self._values - before + own)
        if self._values > MAX_VALUES:
            raise _refusal(f"over {MAX_VALUES:,} values, with aliases expanded", self.get_mark())
        return node

    def construct_scalar(self, node: Any) -> Any:
        if node.style is None and node.value in ("", "~", "null"):
            return None
        whole = node.style is None and re.fullmatch(r"0|-?[1-9][0-9]{0,19}", node.value)
        return int(node.value) if whole else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        fields = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise _refusal(f"{key.value!r} is given twice. Keep one", key.start_mark)
            seen.add(key.value)
        return {name: value for name, value in fields.items() if value is not None}

    def construct_sequence(self, node: Any, deep: bool = False) -> list[Any]:
        """YAML reads `[16,384]` as two numbers, which its writer may not have meant."""
        values = super().construct_sequence(node, deep)
        for left, right in pairwise(node.value):
            if (
                left.id == right.id == "scalar"
                and right.start_mark.index == left.end_mark.index + 1
            ):
                text = f"{left.value},{right.value}"
                if re.fullmatch(r"\d{1,3},\d{3}", text):
                    fix = f"Write {text.replace(',', '')}, or {text.replace(',', ', ')}"
                    raise _refusal(f"{text} could be one number or two. {fix}", left.start_mark)
        return values
