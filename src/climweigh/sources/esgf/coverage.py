"""Whether files hold the months that they should. A month's number is 12 * year + (month - 1)."""

import re
from collections.abc import Iterator
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.netcdf import NetCDFStore
from climweigh.sources.archive.times import month_spans, read_axis
from climweigh.sources.esgf.replicas import Replica

SPAN = re.compile(r"_(\d{4})(\d\d)-(\d{4})(\d\d)\.nc4?$")
ALL_MONTHS = range(12 * 10_000)
#: Experiments in calendar years. Others, such as piControl, count years as each model likes.
DATED = re.compile(r"hist|ssp|rcp|scen7|amip", re.IGNORECASE)


def named_months(path: Path) -> range:
    """The months in a file's name; none for a fixed field.

    >>> named_months(Path("tas_Amon_A_historical_r1i1p1_000102-000201.nc"))
    range(13, 25)
    """
    if not (match := SPAN.search(path.name)):
        return range(0)
    year, month, last_year, last_month = map(int, match.groups())
    return range(12 * year + month - 1, 12 * last_year + last_month)


def is_within(path: Path, months: range) -> bool:
    """Whether a file has any of the months, or has no dates."""
    span = named_months(path)
    return not span or bool(_common(span, months))


def listing_faults(replica: Replica, months: range) -> Iterator[str]:
    """Files that the index counts but does not list, and gaps between those that it lists."""
    if len(replica.records) < max(replica.stated, 1):
        yield f"the index lists {len(replica.records)} of its {replica.stated or 'stated'} files"
    held: dict[str, set[int]] = {}
    for path in replica.files:
        held.setdefault(_variable(path), set()).update(named_months(path))
    for variable, own in held.items():
        if own and (gaps := set(_common(range(min(own), max(own) + 1), months)) - own):
            yield f"no file has {variable} of {month_spans(gaps)}"


def strays(replica: Replica, folder: Path, months: range) -> list[Path]:
    """Files in the data set's folder that it does not list, such as those of another replica."""
    patterns = {(folder / path.parent, f"{_variable(path)}_*.nc") for path in replica.files}
    present = (path for parent, pattern in patterns for path in parent.glob(pattern))
    listed = {folder / path for path in replica.files}
    return sorted(path for path in present if path not in listed and is_within(path, months))


def content_fault(path: Path) -> str:
    """How a file's time axis falls short of its name, or nothing."""
    if not (named := named_months(path)):
        return ""
    try:
        with NetCDFStore(str(path)).header() as file:
            if "time" not in file.variables:
                return "it has no time axis"
            absent = set(named) - set(
                read_axis(file, file.variables["time"], str(path)).months.tolist()
            )
    except ClimweighError as error:
        return str(error)
    return f"it lacks {month_spans(absent)}" if absent else ""


def _variable(path: Path) -> str:
    return path.name.partition("_")[0]


def _common(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
