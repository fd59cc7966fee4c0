"""A machine: the hardware that a simulation or the model stands for."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field, model_validator

from tidesort import resources, yamlfile
from tidesort.counts import Count
from tidesort.harness.units import Lowered, Rate, ShortTime
from tidesort.yamlfile import FileModel

BUILTIN = resources.DATA / "machines"

Value = TypeVar("Value")
Positive = Annotated[Count, Field(ge=1, le=10**7)]
Topology = Annotated[Literal["torus", "flat"], Lowered]


class Fact(FileModel, Generic[Value]):
    """A value and where it comes from. A file may give the value alone."""

    value: Value
    source: str = ""

    @model_validator(mode="wrap")
    @classmethod
    def _from_a_bare_value(cls, data: Any, handler: Any) -> Any:
        return handler(data if isinstance(data, dict | Fact) else {"value": data})


class Machine(FileModel):
    format: Literal[1] = 1
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$")] = "machine"
    nodes: Fact[Positive]
    cores: Fact[Positive]
    topology: Fact[Topology]
    bandwidth: Fact[Rate]
    latency: Fact[ShortTime]
    message_cost: Fact[ShortTime]
    comparison: Fact[ShortTime]
    vector_sort: Fact[ShortTime]
    merge: Fact[ShortTime]
    copy_rate: Fact[Rate]


def load_machine(name: str) -> Machine:
    """A built-in machine, or the one in a file. It is named after the file unless it has a name."""
    path = yamlfile.find(name, BUILTIN, "machine")
    machine = yamlfile.load(path, Machine)
    named = "name" in machine.model_fields_set
    return machine if named else machine.model_copy(update={"name": path.stem})
