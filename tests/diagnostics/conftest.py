import re
from pathlib import Path

import pytest

import climweigh as cw


@pytest.fixture(scope="session")
def examples():
    """Gives the code blocks in one language on a how-to page."""

    def blocks(page, language):
        text = (Path(__file__).parents[2] / "docs" / "how-to" / page).read_text(encoding="utf-8")
        return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)

    return blocks


@pytest.fixture(scope="session")
def series_table():
    """Makes a source from each model's values by year, from 2000 on. None is a missing year."""

    def source(settings=None, **values):
        variable = (settings or {}).get("variable", "tas")
        rows = [
            {"model": model, "year": year, variable: value}
            for model, own in values.items()
            for year, value in enumerate(own, 2000)
            if value is not None
        ]
        return cw.source(table=rows, **(settings or {}))

    return source
