"""Draw an analysis's figures."""

import importlib
from pathlib import Path

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.style import save, styled


def run(output: Path, results: list[str], painter: str, context: list[Row], dpi: int) -> Result:
    """A PNG and a PDF of each figure, and a table of their names and captions."""
    computed, listing = Result({"context": context}), Result()
    for folder in results:
        computed.merge(Result.load(Path(folder)))
    caveats = next((row["inputs"] for row in computed.rows("estimates", variant="")), "")
    with styled():
        for drawing in importlib.import_module(painter).draw(computed):
            save(drawing, output, dpi=dpi, caveats=caveats)
            listing.add("figures", {"name": drawing.name, "caption": drawing.caption})
    return listing
