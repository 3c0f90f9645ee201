"""The examples of the how-tos on other data and on ESMValTool, straight from the pages."""

import re
from pathlib import Path

import pytest
import yaml

import climweigh as cw

HOW_TO = Path(__file__).parents[2] / "docs/how-to"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (HOW_TO / page).read_text("utf-8"), re.DOTALL)


def test_the_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("other-data.md", "python")), names)
    assert [names[name].item() for name in ("trend", "stored", "winter")] == pytest.approx(
        [0.2, 0.2, 287 + 0.02 * 14.5]
    )


def test_the_study_of_preprocessed_output(mirror, monkeypatch):
    (folder,) = mirror.glob("awi-esc/ModelWeights.jl/*/*/recipe_climwip_test_basic_data")
    monkeypatch.chdir(folder)
    content = yaml.safe_load(blocks("esmvaltool.md", "yaml")[0])
    sources = content["ensembles"]["models"], content["observations"]["era5"]
    fields = (cw.diagnose(cw.source(**one), **content["diagnostics"]["climate"]) for one in sources)
    models, observed = (field.dropna("run", how="all") for field in fields)
    assert (models.sizes["run"], observed.model.item()) == (7, "ERA5")
    assert models.sizes["cell"] == 19 * 20
