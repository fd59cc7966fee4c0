"""A machine: the hardware that a simulation or the model stands for."""

from typing import Annotated, Any, Generic, Literal, TypeVar

import yaml
from pydantic import Field, field_validator, model_validator

from tidesort.library import resources
from tidesort.schema import yamlfile
from tidesort.schema.counts import Count
from tidesort.schema.units import Lowered, OneOrMore, Rate, ShortTime
from tidesort.schema.yamlfile import FileModel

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


class NodeGroups(FileModel):
    """Equal groups of consecutive nodes. Each has one link to all the others."""

    nodes: Fact[Positive]
    bandwidth: Fact[Rate]
    latency: Fact[ShortTime]


class SlowLink(FileModel):
    """A node, counted from 0, whose link to the network is degraded."""

    node: Annotated[Count, Field(le=10**7)]
    bandwidth: Rate

    @field_validator("node", mode="before")
    @classmethod
    def _is_no_host_name(cls, node: object) -> object:
        if str(node)[:1].isalpha():
            raise ValueError(f"write the node's number, counted from 0, and not {node!r}")
        return node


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
    groups: NodeGroups | None = None
    slow_links: Annotated[tuple[SlowLink, ...], OneOrMore, Field(max_length=100)] = ()
    # Only the model reads these three.
    congested_nodes: Fact[Positive] | None = None
    alltoall_setup: Fact[ShortTime] | None = None
    fitted_ranks: Fact[Positive] | None = None

    @model_validator(mode="after")
    def _has_those_links(self) -> "Machine":
        if beyond := [link.node for link in self.slow_links if link.node >= self.nodes.value]:
            raise ValueError(
                f"slow_links names node {beyond[0]}; the last is {self.nodes.value - 1}"
            )
        if len({link.node for link in self.slow_links}) < len(self.slow_links):
            raise ValueError("slow_links names a node twice. Keep one")
        if fast := [link.node for link in self.slow_links if link.bandwidth > self.bandwidth.value]:
            raise ValueError(f"slow_links makes node {fast[0]} faster than bandwidth. Check units")
        return self


def machine_text(machine: Machine) -> str:
    """The machine as a YAML file."""
    fields = {"format": 1} | machine.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)


def load_machine(name: str) -> Machine:
    return yamlfile.load_named(name, BUILTIN, Machine)
