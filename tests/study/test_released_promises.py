"""Programs and study files that were written for the first release still work."""

import doctest
from pathlib import Path

import yaml

import climweigh as cw

RELEASED = Path(__file__).with_name("released")


def test_its_python_examples_give_the_same_output():
    found = doctest.testfile(str(RELEASED / "examples.txt"), module_relative=False)
    assert found.failed == 0
    assert found.attempted > 35


def test_its_study_files_load():
    contents = yaml.safe_load_all((RELEASED / "studies.yaml").read_text(encoding="utf-8"))
    studies = [cw.Study(content) for content in contents]
    assert {one.kind for study in studies for one in study.settings.analyses.values()} == {
        "constraint",
        "comparison",
        "combined",
        "variability-psi",
        "variability-series",
        "energy-budget",
        "synthesis",
        "priors-compared",
        "calibration",
        "confirmation",
    }
