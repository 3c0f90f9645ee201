"""The manual's links lead somewhere, and its first examples run as they are printed."""

import re

import pytest
import yaml

import climweigh as cw
from climweigh.study.shipped import ROOT, shipped_studies

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def links(page):
    """The file and the anchor of each relative link or image."""
    for address in re.findall(r'(?:\]\(|src=")([^)"\s:]+)[)"]', prose(page)):
        path, _, anchor = address.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_resolves():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in known[target])
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert not set(PAGES[2:]) - linked


def test_every_shipped_study_is_described():
    described = re.findall(r"^\| `([\w-]+)` \|", prose(ROOT / "docs/studies.md"), re.MULTILINE)
    assert set(described) == set(shipped_studies())


def test_the_study_that_compares_methods():
    out = cw.Study(yaml.safe_load(block("docs/how-to/choosing-a-method.md", "yaml"))).run()
    assert set(out.skill.method) == {"equal", "knutti", "ols", "calibrated"}
    assert out.distribution().quantile(0.5) == out.distribution("ols").quantile(0.5)


def test_the_notebook_example(mirror):
    names = {}
    exec(block("README.md", "python"), names)
    median = names["out"].distribution("trajectory").quantile(0.5)
    assert median == pytest.approx(2.06, abs=0.1)  # an independent calculation of a similar case
