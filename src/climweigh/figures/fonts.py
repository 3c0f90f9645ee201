"""The fonts that figures are set in."""

from functools import cache
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.files import atomic
from climweigh.core.settings import digest

DEFAULT = "DejaVu Sans"  #: it comes with Matplotlib, and has nearly every symbol
ABRIDGED = f"{DEFAULT} Abridged"
USUAL_CHARACTERS = "".join(map(chr, range(32, 256))) + "αβγδεκλμρστφψΔΨ–—…−≤≥≈→⁻⁰⁴⁵⁶⁷⁸⁹₀₁₂₄"
# A PDF or EPS file places each glyph itself, so the tables that do so need not be cut down for it,
# which is slow. Matplotlib has no setting that leaves them out.
LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
getattr(subset.Options, "_drop_tables_default", []).extend(LAYOUT_TABLES)


def require_font(name: str) -> None:
    """Refuse a font that is not installed, which Matplotlib would replace without a word."""
    installed = sorted({font.name for font in fontManager.ttflist} - {ABRIDGED})
    if name not in installed:
        raise ClimweighError(f"The font '{name}' is not installed. {suggest(name, installed)}")


@cache
def quick_to_embed(name: str) -> str:
    """The name of a font that looks the same as this one, and may be quicker to put in a PDF file.

    Every PDF file picks its glyphs out of the default font's 6,000, which is a sixth of a figure's
    cost. So a copy with only the usual characters is kept in Matplotlib's cache. `styled` takes any
    other character from the whole font.
    """
    if name != DEFAULT:
        return name
    for weight in ("normal", "bold"):
        whole = str(findfont(FontProperties(family=DEFAULT, weight=weight)))
        key = digest([whole, mpl.__version__, USUAL_CHARACTERS])
        if not (path := Path(mpl.get_cachedir(), f"climweigh-{key}.ttf")).exists():
            _abridge(whole, path)
        entry = FontEntry(str(path), name=ABRIDGED, weight=weight, size="scalable")
        fontManager.ttflist.append(entry)
    return ABRIDGED


def _abridge(whole: str, path: Path) -> None:
    options = subset.Options(glyph_names=True, recommended_glyphs=True, notdef_outline=True)
    options.drop_tables = ["FFTM", "MATH"]  # a date, and what Matplotlib never reads
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=USUAL_CHARACTERS)
    with TTFont(whole, recalcTimestamp=False, recalcBBoxes=False) as font, atomic(path) as partial:
        subsetter.subset(font)
        font.save(partial)
