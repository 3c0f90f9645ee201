"""`climweigh check`: which runs a study would use. It fits nothing and writes no results."""

from climweigh.core.errors import about
from climweigh.core.outcome import RunStatus
from climweigh.study.study import Study
from climweigh.study.survey import Survey


def main(study: str) -> None:
    """Print each analysis's runs. Variants are checked too, but not listed."""
    loaded = Study.load(study)
    survey = Survey(loaded)
    for name, variants in loaded.variants.items():
        for variant in variants:
            with about(f"{loaded.path}: analysis '{name}' {variant.label}".strip()):
                runs = survey.runs(variant)
            if not variant.label:
                others = len(variants) - 1
                also = f", with {others} variant{'s' * (others > 1)}" if others else ""
                print(f"analysis '{name}'{also}:")
                _show(runs)
    print(f"{loaded.path} is valid.")


def _show(rows: list[RunStatus]) -> None:
    groups: dict[tuple[str, str, str], dict[str, dict[str, None]]] = {}
    for row in rows:
        models = groups.setdefault((row.dataset, row.status, row.reason), {})
        models.setdefault(row.model, {})[row.member] = None
    for (dataset, status, reason), models in sorted(
        groups.items(), key=lambda g: (g[0][0], g[0][1] == "excluded", g[0][2])
    ):
        count = sum(map(len, models.values()))
        print(f"  {dataset}: {count} {status}" + (f": {reason}" if reason else ""))
        for model, members in models.items():
            print(f"    {model} {' '.join(members)}".rstrip())
