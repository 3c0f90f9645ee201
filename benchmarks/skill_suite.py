"""The skill suite's table by group, from the results of `climweigh run skill-suite`.

Usage: python benchmarks/skill_suite.py [results/skill-suite/skill.csv]
"""

import sys
from pathlib import Path

import pandas as pd

GROUPS = {"Global": "global", "CMIP6": "global-cmip6", "CMIP5": "global-cmip5", "Arctic": "arctic"}


def cells(cases: pd.DataFrame, group: str) -> str:
    """One method's mean CRPSS in a group; for a whole group also its coverage."""
    if cases.empty:
        return "" if group.startswith("CMIP") else " | | "
    crpss = f"{cases.crpss.mean():.2f}"
    if group.startswith("CMIP"):
        return crpss
    held = cases.coverage90
    return f"{crpss} | {held.mean():.0%} ({held.min():.0%}) | {cases.coverage66.mean():.0%}"


def main(path: Path) -> None:
    """Print a Markdown table with a row per method."""
    if not path.exists():
        sys.exit(f"There is no file {path}. Run `climweigh run skill-suite` first.")
    skill = pd.read_csv(path)
    coverage = "In 5–95% (lowest case) | In 17–83%"
    print(f"| Method | Global CRPSS | {coverage} | CMIP6 | CMIP5 | Arctic CRPSS | {coverage} |")
    print("|---" * 9 + "|")
    for method, rows in skill.groupby("method", sort=False):
        row = (cells(rows[rows.analysis.str.startswith(key)], name) for name, key in GROUPS.items())
        print(f"| `{method}` | {' | '.join(row)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "results/skill-suite/skill.csv"))
