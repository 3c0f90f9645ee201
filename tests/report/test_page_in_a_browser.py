"""The report in Chromium, for a study whose names would do harm if they were not kept as text."""

import csv
import shutil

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
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto((results / "report.html").as_uri())
        yield page


def test_the_page_opens_with_the_answer_and_how_far_to_trust_it(page):
    answer = page.locator(".answer").first
    assert answer.bounding_box()["y"] < 400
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
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_names_stay_text_in_the_page(page):
    assert page.title() == page.inner_text("h1") == TITLE
    assert page.locator("script").count() == 0
    assert "<script>alert(1)</script>" in page.text_content(".analysis")


def test_names_stay_text_in_tables_and_commands(results):
    with (results / "weights.csv").open(encoding="utf-8") as file:
        models = {row["model"] for row in csv.DictReader(file)}
    assert models == {"'=1+1", *NAMES} - {"=1+1"}
    assert not list(results.parents[1].rglob("hacked"))
