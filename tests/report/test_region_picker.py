"""Picking a region in the report, for a user's own polygons with names that must stay text."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import climweigh as cw
from climweigh.constraint.by_region import Answer, OwnSkill, Question, Subject
from climweigh.report import page, regions

NORTH, SOUTH = "<script>alert(1)</script> $x$", "South & </style>"
WARMING = Subject("mean", "tas", "land", "", "K", (1995, 2014), False)
ANSWER = Answer(
    Question(WARMING, "JJA", "ssp245", (2041, 2060), 0),
    (1.31, 1.6, 2.04, 2.4, 2.72),
    (-0.2, 1.5, 2.11, 2.6, 3.0),
    OwnSkill(0.37, 0.94, 0.1, 10),
    31,
    (1850, 2024),
    "",
)


def test_the_sentence_has_all_that_a_paper_needs():
    assert regions.sentence(ANSWER, "Mediterranean", 1) == (
        "Mediterranean: under SSP2-4.5, the change in JJA temperature over land in 2041–2060, "
        "relative to 1995–2014, is 2.0 K (median; 5–95%: 1.3 to 2.7 K), from 31 models constrained "
        "by the observed temperature record of 1850–2024. Unweighted, it is 2.1 K (median; 5–95%: "
        "−0.2 to 3.0 K)."
    )
    level = Question(replace(WARMING, at_level=True), "annual", "ssp585", (), 1.5)
    text = regions.sentence(replace(ANSWER, question=level), "Sahara", 1)
    assert "at 1.5 K of global warming" in text
    assert "31 models that reach this level" in text


@pytest.mark.parametrize(
    ("skill", "advice", "words"),
    [
        (OwnSkill(0.37, 0.94, 0.1, 10), "constrained", "37% smaller than with equal weights"),
        (OwnSkill(0.37, 0.7, 0.1, 10), "constrained", "70% of the truths, so it is too narrow"),
        (OwnSkill(0.25, 0.9, -0.1, 10), "both", "could be chance"),
        (OwnSkill(0.37, 0.9, 0.1, 3), "unweighted", "no skill here: use the unweighted range"),
        (OwnSkill(-0.05, 0.9, -0.2, 10), "unweighted", "5% larger"),
        (None, "unweighted", "not tested"),
    ],
)
def test_trust_follows_the_regions_own_skill(skill, advice, words):
    assert regions.advice(skill) == advice
    assert words in regions.trust(replace(ANSWER, skill=skill))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def feature(name, south):
        ring = [[0, south], [40, south], [40, south + 30], [0, south + 30], [0, south]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"name": name}, "geometry": shape}

    folder = tmp_path_factory.mktemp("picker")
    features = [feature(NORTH, 45), feature(SOUTH, 0)]
    (folder / "own.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    change = {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014]}
    world = {"seed": 1, "families": 3, "members": 1}
    content = {
        "ensembles": {"models": {"synthetic_archive": world, "scenario": "ssp585"}},
        "diagnostics": {
            "trend": {"statistic": "trend", "period": [1981, 2014]},
            "change": {"regions": {"file": "own.geojson"}, "cells": True, **change},
        },
        "analyses": {
            "mine": {
                "ensemble": "models",
                "predictors": ["trend"],
                "observed": {"trend": {"value": 0.2, "sd": 0.02}},
                "target": "change",
                "methods": ["ols"],
                "vary": {"diagnostics.change.season": ["DJF"], "observed.trend.value": [0.3]},
            }
        },
    }
    return cw.Study(content, folder / "study.yaml").run()


@pytest.fixture(scope="module")
def tab(results, tmp_path_factory):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs chromium on the PATH")
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(
        page.Report({"title": "Mine", "description": ""}, [results.result], {}).html(), "utf-8"
    )
    with sync_playwright() as playwright:
        options = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        chromium = playwright.chromium.launch(executable_path=browser, args=options)
        tab = chromium.new_page(viewport={"width": 380, "height": 800}, has_touch=True)
        tab.goto(path.as_uri())
        yield tab


def test_a_region_is_picked_by_mouse_touch_and_keyboard(tab):
    shown = tab.locator(".region:visible h3")
    tab.locator("#regions svg a").nth(1).click()
    assert shown.all_inner_texts() == [SOUTH]
    tab.locator("#regions svg a").nth(0).tap()
    assert shown.all_inner_texts() == [NORTH]
    tab.locator("#regions li a").first.focus()
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**#region-2")
    assert shown.all_inner_texts() == [SOUTH]
    north, south = (one.bounding_box() for one in tab.locator("#regions svg a").all())
    assert north["y"] + north["height"] < south["y"]
    assert tab.locator("script").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("name", [NORTH, SOUTH])
def test_a_panel_has_its_own_regions_numbers_from_every_variant(tab, results, name):
    tab.locator("#regions li a", has_text=name).click()
    panel = tab.locator(".region:visible")
    own = results.projections[results.projections.region == name].query("method == 'ols'")
    main, winter, warmer = own.p50
    first, second = (row.locator("td").all_inner_texts() for row in panel.locator("tr").all()[1:])
    medians = [float(cell.split()[0]) for cell in (*first, second[0])]
    assert medians == pytest.approx([main, winter, warmer], abs=0.05)
    assert "value of trend = 0.3" in panel.inner_text()
    assert "Inputs: synthetic" in panel.locator(".sentence").inner_text()
    panel.locator("img").scroll_into_view_if_needed()
    assert panel.locator("img").evaluate("one => one.decode().then(() => one.naturalWidth)") > 200


def test_the_mean_over_regions_is_named_without_a_capital_in_its_middle(results):
    answer = page.Report({"title": "", "description": ""}, [results.result], {}).answer
    assert results.result.main.headlines[0].name.endswith(", on average")
    assert "average" in answer.sentence
    assert "mean of" not in answer.sentence.lower()


def test_without_skill_the_sentence_leads_with_the_unweighted_range():
    text = regions.sentence(replace(ANSWER, skill=OwnSkill(-0.05, 0.9, -0.2, 10)), "Sahara", 1)
    assert "is 2.1 K (median; 5–95%: −0.2 to 3.0 K), from 31 models, unweighted." in text
    assert text.endswith("it would be 2.0 K (median; 5–95%: 1.3 to 2.7 K).")
