"""`climweigh index`: one page for all the studies in a results folder."""

import csv
import json
import tempfile
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.core.presentation import PREVIEW
from climweigh.core.types import Row
from climweigh.report.rendering import fill
from climweigh.report.scoreboard import MEANINGS, Scoreboard
from climweigh.steps.folder import ResultsFolder

OWN, PAPERS, MADE_UP = "Answers from real data", "Papers, repeated", "Answers from made-up data"


def main(folder: str) -> None:
    """Write `index.html`, with a card for each study: its answer, its figure and its scoreboard."""
    reports = sorted(Path(folder).glob("*/report.html"))
    studies = [_study(report.parent) for report in reports if _is_study(report.parent)]
    if not studies:
        raise ClimweighError(f"{folder} holds no finished study. Run one first: climweigh run")
    total = Scoreboard([row for one in studies for row in one["scoreboard"].rows], {})
    groups = {
        name: [one for one in studies if one["group"] == name] for name in (OWN, PAPERS, MADE_UP)
    }
    groups[OWN].sort(key=lambda one: -len(one["scoreboard"].titles))  # the broadest study first
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as temporary:
        page = Path(temporary, "index.html")
        write_text(page, fill("index.html.jinja", groups=groups, total=total, meanings=MEANINGS))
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
    listing = _listings(folder)[0]
    listed, preview = json.loads(listing.read_bytes()), listing.with_name(PREVIEW)
    titles = {name: one.get("title", "") for name, one in settings.get("analyses", {}).items()}
    card = listed.get("card") or {}
    group = PAPERS if settings.get("claims") else OWN
    return {
        "group": MADE_UP if "synthetic" in card.get("caveat", "") else group,
        "name": folder.name,
        "title": settings["title"] or folder.name,
        "scoreboard": Scoreboard.of(published, titles, card.get("labels", {})),
        "figures": listed.get("figures", []),
        "card": card,
        "preview": preview.read_bytes() if preview.exists() else b"",
    }
