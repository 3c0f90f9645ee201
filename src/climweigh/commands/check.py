"""`climweigh check`: which runs a study would use. It fits nothing and writes no results."""

from climweigh.constraint.case import build_case
from climweigh.constraint.settings import Constraint
from climweigh.core.ensemble import ledger
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Row
from climweigh.sources.settings import NetCDF
from climweigh.study.data import read_data
from climweigh.study.load import load_study
from climweigh.study.shipped import find_study
from climweigh.study.survey import survey
from climweigh.study.variants import Variant


def main(study: str) -> None:
    """Print each analysis's runs. Variants are checked too, but not listed."""
    path = find_study(study)
    cache: dict = {}
    for name, variants in load_study(path).variants.items():
        for variant in variants:
            try:
                rows = _runs(variant, cache)
            except ClimweighError as error:
                raise ClimweighError(
                    f"{path}: analysis '{name}' {variant.label}".strip() + f": {error}"
                ) from None
            if not variant.label:
                print(f"{name}: {len(variants) - 1} variant(s)")
                _show(rows)
    print(f"{path} is valid.")


def _runs(variant: Variant, cache: dict) -> list[Row]:
    if any(isinstance(read.source, NetCDF) for read in variant.reads.values()):
        return survey(variant, cache)
    data = read_data(variant, cache)
    if isinstance(variant.analysis, Constraint):
        return build_case(variant.analysis, data).record.rows("runs")
    return [row for (name, _), runs in data.found.items() for row in ledger(runs, name)]


def _show(rows: list[Row]) -> None:
    groups: dict[tuple[str, str, str], dict[str, dict[str, None]]] = {}
    for row in rows:
        models = groups.setdefault((row["dataset"], row["status"], row["reason"]), {})
        models.setdefault(row["model"], {})[row["member"]] = None
    for (dataset, status, reason), models in sorted(
        groups.items(), key=lambda g: (g[0][0], g[0][1] == "excluded", g[0][2])
    ):
        count = sum(map(len, models.values()))
        print(f"  {dataset}: {count} {status}" + (f": {reason}" if reason else ""))
        for model, members in models.items():
            print(f"    {model} {' '.join(members)}".rstrip())
