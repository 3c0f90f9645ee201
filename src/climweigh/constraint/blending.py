"""The uncertainty of setting modelled air temperature beside a blend of air and sea temperature.

IPCC AR6 takes their changes as equal, within 10% either way. That figure is from a language
model's memory, unchecked, and is read here as a 5-95% range.
"""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

BLENDING_RANGE = 0.1  #: the half-width of the 5-95% range, as a share of the change
BLENDING_SD = BLENDING_RANGE / NormalDist().inv_cdf(0.95)  #: likewise, one standard deviation


def is_trend_or_change(attrs: Mapping[str, Any]) -> bool:
    """Whether a diagnostic with these attributes is a trend, or a mean less its baseline."""
    statistic = attrs.get("statistic")
    return statistic == "trend" or (statistic == "mean" and "baseline" in attrs)


def has_blending_error(attrs: Mapping[str, Any]) -> bool:
    """Whether an observed diagnostic with these attributes is uncertain by `BLENDING_SD`."""
    return bool(attrs.get("blended")) and is_trend_or_change(attrs)
