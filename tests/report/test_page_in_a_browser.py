"""The report in Chromium, for a study whose names would do harm if they were not kept as text."""

import csv
import shutil
from urllib.parse import unquote

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

NAMES = ["<script>alert(1)</script>", "=1+1", r"$x$ $\broken{$", "a; touch hacked", "{x}", "B", "C"]
TITLE = "<script>document.title='hacked'</script> $x$ a; b"


@pytest.fixture(scope="module")
def results(new_project):
    project = new_project()
    noise = np.random.default_rng(0).normal(0, 0.1, len(NAMES))
    rows = [{"model": name, "=x": n, "<y>": n + float(noise[n])} for n, name in enumerate(NAMES)]
    analysis = {
        "ensemble": "$(touch hacked)",
        "predictors": ["=x"],
        "target": "<y>",
        "observed": {"=x": {"value": 9.0, "sd": 0.1}},
        "methods": ["knutti", "ols"],
    }
    content = {
        "title": TITLE,
        "ensembles": {"$(touch hacked)": {"table": rows, "inputs": "synthetic"}},
        "analyses": {"../a; touch hacked": analysis},
        "figures": {"dpi": 60},
    }
    project.write(content, "my; study.yaml")
    project.climweigh("run", "my; study.yaml")
    return project.folder / "results" / "my; study"


@pytest.fixture(scope="module")
def page(results):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own background traffic goes nowhere.
        options = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=browser, args=options).new_page()
        page.set_viewport_size({"width": 1280, "height": 800})
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto((results / "report.html").as_uri())
        yield page


def test_the_page_opens_with_the_answer_and_how_far_to_trust_it(page):
    answer = page.locator(".answer").first
    box, figure = answer.locator(".trust").bounding_box(), answer.locator("img").bounding_box()
    assert box["y"] + box["height"] < 800
    assert figure["y"] < 400 < figure["width"]
    assert answer.locator("img").count() == 1
    assert answer.locator(".warning").last.inner_text().startswith("Caution: ")
    for words in ("5–95%", "unweighted", "smaller than with equal", "outside the ensemble"):
        assert words in answer.inner_text()
    assert "all models share" in page.inner_text("body")
    assert "synthetic" in page.inner_text(".stamp")


def test_the_page_is_self_contained_and_every_figure_shows(page, results):
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(results.glob("figures/*.pdf"))) >= 2
    assert min(widths) > 200
    assert [url for url in page.requests if not url.startswith("data:")] == [page.url]


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 800})
    page.eval_on_selector_all("details", "folds => folds.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    ends = page.eval_on_selector_all(
        'td[data-label="5–95%"]', "cells => cells.map(one => one.getBoundingClientRect().right)"
    )
    assert 0 < min(ends) <= max(ends) <= 380


def test_the_keyboard_reaches_the_answer_and_the_contents_stay_in_view(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.reload()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "answer"
    page.get_by_role("contentinfo").scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 100
    assert 0 <= page.get_by_role("navigation", name="Contents").bounding_box()["y"] < 50
    assert (
        page.locator(".scroll:not([tabindex='0'])").count() == 0 < page.locator(".scroll").count()
    )


def test_every_download_exists(page, results):
    links = page.eval_on_selector_all(".files a", "all => all.map(a => a.getAttribute('href'))")
    assert {results / unquote(one) for one in links} == set(results.glob("figures/*"))
    assert "climweigh run 'my; study.yaml'" in page.inner_text("footer")


def test_names_stay_text_in_the_page(page):
    assert page.title() == page.inner_text("h1") == TITLE
    assert page.locator("script").count() == 0
    assert "<script>alert(1)</script>" in page.text_content(".analysis")


def test_names_stay_text_in_tables_and_commands(results):
    with (results / "weights.csv").open(encoding="utf-8") as file:
        models = {row["model"] for row in csv.DictReader(file)}
    assert models == {"'=1+1", *NAMES} - {"=1+1"}
    assert not list(results.parents[1].rglob("hacked"))
