"""What the commands tell someone who follows the tutorial."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from climweigh.cli import main
from climweigh.study.shipped import ROOT


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def block(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_tutorial_quotes_what_constrain_prints(capsys):
    Path("models.csv").write_text(block("tutorial.md", "csv"))
    words = ["constrain", "models.csv", "--target", "warming", "--observed", "trend=0.20:0.02"]
    assert main(words) == 0
    out, err = capsys.readouterr()
    assert set(block("tutorial.md", "text").splitlines()) < set(out.splitlines())
    assert "The headline method is calibrated." in err


def test_the_version_is_that_of_the_installed_package(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"climweigh {version('climweigh')}\n"


def test_init_names_the_paths_to_replace(capsys):
    assert main(["init", "my-archive"]) == 0
    assert "path/to/your/cmip-folder, path/to/your/observations.nc\n" in capsys.readouterr().out
    assert main(["init", "cox2018"]) == 0
    assert "path" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("periods", "heading"),
    [
        ([], "analysis 'warming':"),
        ([[1971, 2024]], "analysis 'warming', with 1 variant:"),
        ([[1971, 2024], [1991, 2024]], "analysis 'warming', with 2 variants:"),
    ],
)
def test_check_counts_variants_only_if_there_are_any(periods, heading, capsys):
    study = yaml.safe_load(block("how-to/choosing-a-method.md", "yaml"))
    if periods:
        study["analyses"]["warming"]["vary"] = {"diagnostics.trend.period": periods}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    assert main(["check", "study.yaml"]) == 0
    assert capsys.readouterr().out.splitlines()[0] == heading
