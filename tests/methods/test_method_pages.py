"""The studies on the pages of the methods run as they are printed."""

import re

import pytest
import yaml

import climweigh as cw
from climweigh.study.shipped import ROOT


def first_study(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return cw.Study(yaml.safe_load(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1]))


def test_the_study_of_the_whole_record(mirror):
    (variant,) = first_study("methods/trajectory.md").variants["warming"]
    assert list(variant.analysis.chosen()) == ["equal", "family", "kcc", "trajectory", "matched"]


def test_the_study_of_a_subset(mirror):
    chosen = (
        first_study("how-to/picking-models.md")
        .run()
        .weights.query("method == 'subset' and weight > 0")
    )
    assert chosen.weight.tolist() == pytest.approx([0.2] * 5)
    assert chosen.family.is_unique
    assert "MPI-ESM1-2-HR" in chosen.model.values
    assert "CanESM5" not in chosen.model.values
