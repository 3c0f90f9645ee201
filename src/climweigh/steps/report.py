"""Collect the figures, and write the report."""

import shutil
from pathlib import Path
from typing import Any

from climweigh.core.files import write_text
from climweigh.core.result import Result
from climweigh.report.page import render
from climweigh.steps.folder import PUBLIC


def run(output: Path, study: dict[str, Any], tables: str, plots: dict[str, str]) -> Result:
    """Write `figures/` and `report.html`, and list the figures."""
    gathered, listing = Result.load(Path(tables), arrays=False), Result()
    figures = output / PUBLIC / "figures"
    figures.mkdir(parents=True)
    for analysis, drawn in plots.items():
        for row in Result.load(Path(drawn), arrays=False).rows("figures"):
            stem = f"{Path(drawn).name}-{row['name']}"
            for suffix in ("png", "pdf"):
                shutil.copyfile(f"{drawn}/{row['name']}.{suffix}", figures / f"{stem}.{suffix}")
            image = Path(drawn, f"{row['name']}.png").read_bytes()
            row |= {"analysis": analysis, "stem": stem}
            listing.add("figures", row)
            gathered.add("figures", row | {"png": image})
    write_text(output / PUBLIC / "report.html", render(study, gathered))
    return listing
