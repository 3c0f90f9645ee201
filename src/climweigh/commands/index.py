"""`climweigh index`: one page for all the studies in a results folder."""

import csv
import json
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.report.templates import fill


def main(folder: str) -> None:
    """Write `index.html`, with every figure and every published value beside ours."""
    studies = [_study(report.parent) for report in sorted(Path(folder).glob("*/report.html"))]
    if not studies:
        raise ClimweighError(f"{folder} holds no finished study. Run one first: climweigh run")
    write_text(Path(folder, "index.html"), fill("index.html.jinja", studies=studies))
    print(f"Wrote {Path(folder, 'index.html')}")


def _study(folder: Path) -> Row:
    settings = json.loads((folder / "provenance.json").read_bytes())["settings"]
    published = []
    if (folder / "published.csv").exists():
        with (folder / "published.csv").open(encoding="utf-8", newline="") as file:
            published = list(csv.DictReader(file))
    figures = Result.load(folder / "work" / "report" / "all").rows("figures")
    title = settings["title"] or folder.name
    return {"name": folder.name, "title": title, "published": published, "figures": figures}
