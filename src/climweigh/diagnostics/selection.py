"""Which series a diagnostic is computed from."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from climweigh.core.settings import Settings

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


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


class Selection(Settings):
    """A variable, reduced over space and over the months of each year."""

    variable: str = Field("tas", description="A CMIP name (`rtnt` is net radiation), or a column.")
    experiment: str | None = Field(
        None, description="Default: historical, joined to the ensemble's scenario."
    )
    regions: list[str] | None = Field(None, description="Of a collection's named regions, these.")
    cells: bool = Field(False, description="Keep each cell or region, not their area mean.")
    season: Annotated[str, AfterValidator(_season)] = Field(
        "annual", description="`annual`, `monthly` (each month apart), `SEP`, `DJF` and so on."
    )
    months: Literal["days", "equal"] = Field("days", description="How months are weighted.")
    month_coverage: float = Field(
        1.0, gt=0, le=1, description="The share of a season's months that must be there."
    )
