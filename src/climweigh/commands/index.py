"""`climweigh index`: one page for all the studies in a results folder."""

import csv
import json
import tempfile
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.core.types import Row
from climweigh.report.page import fill
from climweigh.steps.folder import ResultsFolder


def main(folder: str) -> None:
    """Write `index.html`, with every figure and every published value beside ours."""
    reports = sorted(Path(folder).glob("*/report.html"))
    studies = [_study(report.parent) for report in reports if _is_study(report.parent)]
    if not studies:
        raise ClimweighError(f"{folder} holds no finished study. Run one first: climweigh run")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as temporary:
        page = Path(temporary, "index.html")
        write_text(page, fill("index.html.jinja", studies=studies))
        ResultsFolder(Path(folder)).publish("index", {page.name: page})
    print(f"Wrote {Path(folder, 'index.html')}")


def _is_study(folder: Path) -> bool:
    """Whether a report is climweigh's, and not one of the user's own."""
    return (folder / "provenance.json").exists() and bool(_listings(folder))


def _listings(folder: Path) -> list[Path]:
    """The list of a study's figures. Version 0.1 gave it the second of these names."""
    files = (folder / "work" / "report" / "all" / name for name in ("figures.json", "tables.json"))
    return [file for file in files if file.exists()]


def _study(folder: Path) -> Row:
    settings = json.loads((folder / "provenance.json").read_bytes())["settings"]
    published = []
    if (folder / "published.csv").exists():
        with (folder / "published.csv").open(encoding="utf-8", newline="") as file:
            published = list(csv.DictReader(file))
    figures = json.loads(_listings(folder)[0].read_bytes()).get("figures", [])
    title = settings["title"] or folder.name
    return {"name": folder.name, "title": title, "published": published, "figures": figures}
