"""The names of months and seasons."""

from typing import Annotated

from pydantic import AfterValidator

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
#: Every month in turn, less the mean of its calendar month. Diagnostics make it from `monthly`.
MONTHLY_ANOMALIES = "monthly-anomalies"


def season_months(season: str) -> list[int]:
    """A season's months, counted from the January of the year that it ends in.

    >>> season_months("DJF"), season_months("SEP")
    ([0, 1, 2], [9])
    """
    if season in ("annual", "monthly"):
        return list(range(1, 13))
    if season in MONTHS:
        return [MONTHS.index(season) + 1]
    start = ("JFMAMJJASOND" * 2).find(season)
    if start < 0 or not 2 <= len(season) <= 12:
        raise ValueError(
            f"'{season}' is no season. Write annual, monthly, a month such as SEP, or the "
            "initials of consecutive months such as DJF."
        )
    first = start + 1 - (12 if start + len(season) > 12 else 0)
    return list(range(first, first + len(season)))


def _season(name: str) -> str:
    name = name.lower() if name.lower() in ("annual", "monthly") else name.upper()
    season_months(name)
    return name


def _season_or_anomalies(name: str) -> str:
    return MONTHLY_ANOMALIES if name.lower() == MONTHLY_ANOMALIES else _season(name)


Season = Annotated[str, AfterValidator(_season)]
SeasonOrAnomalies = Annotated[str, AfterValidator(_season_or_anomalies)]
