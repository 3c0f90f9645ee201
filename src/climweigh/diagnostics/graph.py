"""Diagnostics as a graph, whose leaves are the series that a source holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from climweigh.core.ensemble import inherit, same_runs
from climweigh.sources.selection import Selection

if TYPE_CHECKING:
    import xarray as xr

#: Gives the stored variables whose signed sum is a variable, as `Source.terms` does.
Terms = Callable[[str], Mapping[str, int]]


class Node:
    """Anything that is computed from series, or from other nodes."""

    def inputs(self) -> Sequence[Node | Selection]:
        """What it is computed from. The first input decides which runs there are."""
        raise NotImplementedError

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray | xr.Dataset:
        """Its value for each run, or a Dataset with that as `value`, from its inputs' values."""
        raise NotImplementedError

    def units_from(self, *units: str) -> str:
        """Its units, given those of its inputs."""
        return units[0]


@dataclass(frozen=True)
class DerivedSeries(Node):
    """A variable that a source holds as the terms of a sum, such as the net radiation `rtnt`."""

    selection: Selection
    signs: Mapping[str, int]  #: by stored variable

    def inputs(self) -> list[Selection]:
        return [self.selection.model_copy(update={"variable": name}) for name in self.signs]

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        return signed_sum(inputs, self.signs)


def signed_sum(terms: Sequence[xr.DataArray], signs: Mapping[str, int]) -> xr.DataArray:
    """The sum of terms in the same units, on the runs and the years of the first.

    `signs` gives each term's name and sign, in order. Every run keeps the faults and the notes that
    it has in any term.
    """
    (first, (_, sign)), *others = zip(terms, signs.items(), strict=True)
    total = first * sign
    for term, (name, sign) in others:
        term = same_runs(term, first, f"has no {name}")
        if "year" in term.dims:
            term = term.reindex(year=first.year)
        total = inherit(total + sign * term.variable, term)
    return total


def leaves(node: Node | Selection, terms: Terms) -> list[Selection]:
    """The stored series that a node rests on, each once, in the order of its inputs."""
    if not isinstance(node := _resolved(node, terms), Node):
        return [node]
    found = (leaf for one in node.inputs() for leaf in leaves(one, terms))
    return list({leaf.digest(): leaf for leaf in found}.values())


def evaluate(node: Node, series: Mapping[str, xr.DataArray], terms: Terms) -> xr.Dataset:
    """Compute a node from the series of its `leaves`, which are given by their digests.

    The result's `value` has the attributes of the first input, with the node's own units.
    """
    inputs = [value_of(one, series, terms) for one in node.inputs()]
    result = node.compute(*inputs)
    dataset = result if hasattr(result, "data_vars") else result.to_dataset(name="value")
    units = node.units_from(*(one.attrs.get("units", "") for one in inputs))
    return dataset.assign(
        value=dataset["value"].drop_attrs(deep=False).assign_attrs(inputs[0].attrs, units=units)
    )


def value_of(
    node: Node | Selection, series: Mapping[str, xr.DataArray], terms: Terms
) -> xr.DataArray:
    """The values of a series, or those of a node."""
    if isinstance(node := _resolved(node, terms), Node):
        return evaluate(node, series, terms).value
    return series[node.digest()]


def _resolved(node: Node | Selection, terms: Terms) -> Node | Selection:
    if not isinstance(node, Node) and (signs := terms(node.variable)):
        return DerivedSeries(node, signs)
    return node
