"""Draw an analysis's figures, or the one of the whole study."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from climweigh.core.errors import join_notes
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.style import save, styled


def run(
    output: Path,
    results: list[str],
    painter: str,
    dpi: int,
    context: Sequence[Row] = (),
    arrays: bool = True,
) -> Result:
    """A PNG and a PDF of each figure, and a table of their names and captions."""
    computed, listing = Result({"context": list(context)}), Result()
    for folder in results:
        computed.merge(Result.load(Path(folder), arrays=arrays))
    caveats = join_notes(*(row["inputs"] for row in computed.rows("estimates", variant="")))
    with styled():
        for drawing in importlib.import_module(painter).draw(computed):
            save(drawing, output, dpi=dpi, caveats=caveats)
            listing.add("figures", {"name": drawing.name, "caption": drawing.caption})
    return listing
