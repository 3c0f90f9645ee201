"""Which of a study's published values a figure shows, and what its caption says of them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.errors import join_notes
from climweigh.core.outcome import PERCENTILES, Estimate


def published_of(result: AnalysisResult, quantity: str, variant: str = "") -> list[Published]:
    """The published estimates of a quantity under one setting."""
    first = result.main.estimates[0].quantity
    return [
        one
        for one in result.settings.published
        if (one.quantity or first, one.variant) == (quantity, variant) and "value" not in one.values
    ]


def published_ranges(result: AnalysisResult, quantity: str, variant: str = "") -> list[Published]:
    """The labelled values from the literature that are set beside this quantity and variant."""
    default = result.main.headlines[0].quantity
    return [
        one
        for one in result.settings.published
        if one.label and (one.quantity or default, one.variant) == (quantity, variant)
        if any(key in one.values for key in PERCENTILES)
    ]


def published_for(result: AnalysisResult, variant: str, estimate: Estimate) -> Iterator[Published]:
    """The study's published values that are set beside this estimate of S."""
    for entry in result.settings.published:
        is_named = entry.method == estimate.method if entry.method else estimate.headline
        if is_named and entry.variant == variant and entry.quantity in ("", estimate.quantity):
            yield entry


def stated_range(published: Published) -> tuple[float, ...]:
    """A published entry's values at the levels of `PERCENTILES`, and NaN where it gives none."""
    values: Mapping[Any, float] = published.values
    return tuple(values.get(key, np.nan) for key in PERCENTILES)


def caveats_on(published: Iterable[Published]) -> str:
    """A caption's sentence with the caveats on the published values that are drawn, if any."""
    caveats = join_notes(*(one.inputs for one in published))
    return f" Caveat on them: {caveats}." if caveats else ""
