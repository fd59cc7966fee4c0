"""A verdict's data as JSON."""

from typing import Any

from pydantic import TypeAdapter


def json(data: dict[str, Any]) -> str:
    """Dataclasses and points become objects, and a number that is not finite becomes null."""
    return TypeAdapter(dict[str, Any]).dump_json(data, indent=2).decode()
