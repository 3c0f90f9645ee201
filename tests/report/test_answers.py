"""The first screen, the scoreboard and the index say what the planted numbers imply."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

import climweigh as cw
from climweigh.cli import main
from climweigh.constraint.outcome import HindcastResult, HindcastScore, Transfer
from climweigh.constraint.question import ObservedNumber
from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.core.outcome import PERCENTILES, Estimate
from climweigh.core.presentation import SavedFigure
from climweigh.figures.kinds import offers_of
from climweigh.figures.style import styled
from climweigh.report.answers import observations
from climweigh.report.citing import bibtex
from climweigh.report.page import Picture, Report
from climweigh.report.scoreboard import Scoreboard
from climweigh.report.trust import in_plain_words
from climweigh.report.wording import rounded
from climweigh.sources.synthetic.files import write_archive

STUDY = {"title": "Mine", "description": ""}
X = np.arange(16.0)
ROWS = [{"model": f"m{n}", "x": x, "y": x + 0.3 * (-1) ** n} for n, x in enumerate(X.tolist())]


def constraint(sections=(), **more):
    analysis = {
        "ensemble": "runs",
        "predictors": ["x"],
        "target": "y",
        "observed": {"x": {"value": 12.0, "sd": 0.5}},
        "methods": ["ols"],
    }
    content = {"ensembles": {"runs": {"table": ROWS}}, "analyses": {"a": analysis | more}}
    return cw.Study(content | dict(sections))


@pytest.fixture(scope="module")
def result():
    return constraint().run().result


def with_skill(result, **scores):
    skill = result.main.validation.skill
    validation = replace(
        result.main.validation, skill=skill | {"ols": replace(skill["ols"], **scores)}
    )
    outcome = replace(result.main, validation=validation)
    return replace(result, variants=[replace(result.variants[0], outcome=outcome)])


def answer(result):
    return Report(STUDY, [result], {}).lead.answer


def test_the_sentence_names_the_observation_and_trust_counts_models(result):
    found = answer(with_skill(result, crpss=0.37, crpss_p05=0.1, coverage90=15 / 16))
    assert "from 16 models constrained by the observed “x” of 12.00 ± 0.50." in found.sentence
    assert found.trust[0].text == (
        "Errors are 37% smaller than with equal weights; the 5–95% range held 15 of 16 withheld "
        "models."
    )


@pytest.mark.parametrize(
    ("scores", "median", "words"),
    [
        ({"crpss": 0.37, "crpss_p05": 0.1}, 12, "37% smaller"),
        ({"crpss": 0.2, "crpss_p05": -0.1}, 12, "quote the unweighted range beside it"),
        ({"crpss": 0.1, "crpss_p05": -0.1}, 7, "prefer the unweighted range"),
        ({"crpss": 0.9, "crpss_p05": 0.5, "groups": 3}, 7, "only 3 independent tests"),
        ({"crpss": -1496.0, "crpss_p05": -9000.0}, 7, "more than twice as large"),
    ],
)
def test_the_large_text_is_the_range_that_the_text_recommends(result, scores, median, words):
    report = Report(STUDY, [with_skill(result, **scores)], {})
    assert round(float(report.lead.answer.value)) == median
    assert words in " ".join(one.text for one in report.lead.answer.trust)
    assert not re.search(r"1496|9000|\(s\)", report.html())


@pytest.mark.parametrize("order", [("near", "far"), ("far", "near")])
def test_a_question_of_confirmation_is_answered_by_the_bayes_factor(order):
    """Two data at 0 with an SD of 1, against levels of ±1 or ±2: exp((4 - 1) * 2 / 2) = 20."""
    levels = {"near": [-1, 1], "far": [-2, 2]}
    analysis = {
        "kind": "confirmation",
        "models": {
            name: {"simulator": {"powers": {"b": 0}}, "parameters": {"b": {"values": levels[name]}}}
            for name in order
        },
        "observables": {"y": {"times": [1, 2], "values": [0, 0]}},
        "errors": {"one": {"kind": "gaussian", "sd": 1}, "two": {"kind": "gaussian", "sd": 2}},
    }
    out = cw.Study({"analyses": {"a": analysis}}).run()
    with styled():
        saved = offers_of(out.result)["bayes-factors"].draw().table.bayes_factor[0]
    assert saved == pytest.approx(np.exp(3 if order[0] == "near" else -3))
    found = answer(out.result)
    assert (found.value, found.detail) == ("Bayes factor 20", "for “near” against “far”")
    assert "from 2.1 to 20 over 2 error models" in " ".join(one.text for one in found.trust)


def test_a_comparison_is_answered_by_its_samples():
    rows = [{"model": f"m{n}", "low": n, "high": n + 10} for n in range(1, 6)]
    samples = {name: {"ensemble": "runs", "diagnostics": name} for name in ("low", "high")}
    analysis = {"kind": "comparison", "quantity": "Height", "samples": samples}
    study = cw.Study({"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis}})
    found = answer(study.run().result)
    assert found.value == "3.0 against 13.0"
    assert "does not overlap that of “high”" in found.trust[0].text


def test_a_miss_is_counted_apart_and_stands_outside_every_fold():
    published = [
        {"source": "Right", "values": {"p50": 12}, "tolerance": 0.5},
        {"source": "Wrong", "values": {"p50": 20}, "tolerance": 0.5},
        {"source": "Tuned", "values": {"p50": 12}, "tolerance": 0.5, "status": "fitted"},
        {"source": "Other", "values": {"p50": 1, "p95": 2}},
    ]
    claims = [{"text": "It is high.", "check": {"label": "y", "analysis": "a"}, "above": 15}]
    report = Report(STUDY | {"claims": claims}, [constraint(published=published).run().result], {})
    assert list(report.scoreboard.counts.values()) == [1, 1, 1, 0, 2]
    in_view = report.html().split("<details")[0]
    assert ("Wrong" in in_view, "Right" in in_view) == (True, False)
    assert "Does not recur:</b> It is high." in in_view.split("</section>")[0]


@pytest.mark.parametrize(("ours", "shown"), [(1.1004, "1.1004"), (1.2345, "1.23")])
def test_a_miss_is_not_rounded_into_its_tolerance(ours, shown):
    row = {"analysis": "a", "quantity": "p05", "source": "P", "inputs": "", "status": "differs"}
    row |= {"published": 1, "ours": ours, "tolerance": 0.1}
    assert Scoreboard.of([row], {}, {}).table()[0]["Ours"] == shown


@pytest.mark.parametrize(("slope", "level"), [(1, "info"), (0, "warning")])
def test_a_correlation_is_judged_by_its_significance_and_not_by_a_range(slope, level):
    rows = [one | {"y": slope * one["x"] + (-1) ** n} for n, one in enumerate(ROWS)]
    analysis = {"ensemble": "runs", "predictors": ["x"], "target": "y", "methods": ["ols"]}
    study = cw.Study({"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis}})
    brief = answer(study.run().result).brief
    assert (brief.text.startswith("With related models counted once"), brief.level) == (True, level)


def test_the_study_chooses_the_first_figure_and_the_papers_keep_their_numbers(result):
    def picture(stem, number=""):
        return Picture(SavedFigure(stem, f"Of {stem}.", True, number), stem, ["png", "csv"], b"")

    pictures = {"a": [picture("a-one"), picture("a-two")], "": [picture("figure-3", "3")]}
    study = STUDY | {"figures": {"paper": {"3": {"status": "differs"}}}}
    html = Report(study | {"lead": {"figure": "a-two"}}, [result], pictures).html()
    assert re.findall(r'alt="Figure (\w+): Of ([\w-]+)', html) == [
        ("R1", "a-two"),
        ("3", "figure-3"),
        ("R2", "a-one"),
    ]
    with pytest.raises(ClimweighError, match=r"'a-tow'.*a-two"):
        Report(study | {"lead": {"figure": "a-tow"}}, [result], pictures)


def test_rounding_moves_no_value_by_more_than_a_twentieth_of_its_range():
    rng = np.random.default_rng(0)
    for width, centre in zip(10 ** rng.uniform(-3, 5, 300), rng.normal(0, 5, 300), strict=True):
        one = Estimate(method="", quantity="", units="", p05=0.0, p95=width)
        text = rounded(one, centre * width)
        assert abs(float(text.replace("−", "-")) - centre * width) <= width / 20
        assert 10 ** -len(text.partition(".")[2]) > width / 100 or "." not in text


@pytest.mark.parametrize(
    ("percentiles", "shown"),
    [
        ((1.952, 2.1, 2.121, 2.2, 2.831), ["1.95", "2.12", "2.83"]),  # a few runs hold the weight
        ((1.52, 2.1, 3.14, 5.0, 150.26), ["1.5", "3.1", "150.3"]),  # a long tail
        ((-0.41, -0.2, 0.004, 0.2, 0.44), ["−0.41", "0.00", "0.44"]),
    ],
)
def test_only_a_long_tail_adds_digits(percentiles, shown):
    one = Estimate(
        method="", quantity="", units="", **dict(zip(PERCENTILES, percentiles, strict=True))
    )
    assert [rounded(one, value) for value in percentiles[::2]] == shown


def test_a_ratio_shows_no_units_to_a_reader_and_keeps_them_in_the_tables():
    study = {
        "diagnostics": {
            name: {"statistic": "value", "variable": name, "units": "1"} for name in "xy"
        }
    }
    out = constraint(study).run()
    assert set(out.estimates.units) == {"1"}
    assert re.search(r"is [\d.]+ \(median; 5–95%: [\d.]+ to [\d.]+\)", answer(out.result).sentence)
    figures = [out.plot(name) for name in ("constraint", "distributions", "perfect-model")]
    texts = [text.get_text() for one in figures for text in one.findobj(Text)]
    assert "True" in texts
    assert not [text for text in texts if re.search(r"\(1\)|per 1", text)]


def test_bibtex_takes_authors_year_and_doi_from_a_citation():
    citation = "A set, 50% of it: Åberg, Li and Roe 2021, J. Clim. 3, doi:10.1000/a_b (CC BY)"
    _, first, second = bibtex([citation, "Åberg et al. 2021"], "1.0").split("\n\n")
    for line in "{aberg2021,", "{Åberg and Li and Roe}", "doi = {10.1000/a_b}", r"50\% of":
        assert line in first
    assert "{aberg2021-2,\n  author = {Åberg and others}" in second


def test_bibtex_gives_each_known_paper_once_and_marks_a_title_from_memory():
    citations = [
        "Snow: Hall and Qu 2006, doi:10.1029/2005GL025127; Qu and Hall 2014; the modellers",
        "More snow: Hall and Qu 2006",
        "Forest et al. 2006, Geophys. Res. Lett.",
    ]
    _, hall, qu, forest = bibtex(citations, "1.0").split("\n\n")
    assert hall.startswith("@article{hall2006,")
    assert "journal = {Geophysical Research Letters}" in hall
    assert "title = {{On the persistent spread in snow-albedo feedback}}" in qu
    assert "doi = {10.1007/s00382-013-1945-z}" in qu
    assert "note" not in hall + qu
    assert "note = {Title from a language model's memory, unchecked}" in forest
    assert "doi" not in forest
    assert "author = {Roe and {ABC Group}}" in bibtex(["Ice: Roe and ABC Group 2020"], "1.0")


def test_labels_stand_for_keys_in_warnings_tables_and_the_scoreboard():
    rows = [{"model": one["model"], "x-key": one["x"], "y-key": one["y"]} for one in ROWS]
    analysis = {
        "ensemble": "runs",
        "predictors": ["x-key"],
        "target": "y-key",
        "observed": {"x-key": {"value": 20.0, "sd": 0.5}},
        "methods": ["ols"],
        "thresholds": [10],
        "published": [{"source": "P", "quantity": "r(x-key)", "values": {"value": 1}}],
    }
    diagnostics = {
        key: {"statistic": "value", "variable": key, "label": label, "units": "K"}
        for key, label in (("x-key", "Past warming"), ("y-key", "Future warming"))
    }
    content = {"ensembles": {"runs": {"table": rows}}, "diagnostics": diagnostics}
    result = cw.Study(content | {"analyses": {"a": analysis}}).run().result
    html = Report(STUDY, [result], {}).html()
    assert "“Past warming” lies outside the ensemble (20 K, against 0 to 15 K)" in html
    assert "P(Future warming &gt; 10)" in html
    assert "r(Past warming)" in html.split('id="analyses"')[0]
    assert "-key" not in html


def test_observed_maps_are_named_as_patterns_after_the_numbers(result):
    asked = result.main.inputs.question
    maps = [ObservedNumber(label, "K", np.nan, np.nan) for label in ("Heat", "Rain")]
    inputs = replace(result.main.inputs, question=replace(asked, observed=maps + asked.observed))
    assert observations(replace(result.main, inputs=inputs)) == (
        "the observed “x” of 12.00 ± 0.50 and patterns of “Heat” and “Rain”"
    )


def test_a_region_that_has_only_an_acronym_is_left_to_the_label(result):
    def sentence(region, variable="tas"):
        facts = {"statistic": "mean", "season": "annual", "period": (2081, 2100)}
        facts["variable"] = variable
        asked = replace(result.main.inputs.question, region=region, **facts)
        outcome = replace(result.main, inputs=replace(result.main.inputs, question=asked))
        variants = [replace(result.variants[0], outcome=outcome)]
        return answer(replace(result, variants=variants)).sentence

    assert "over Northern Europe" in sentence("NEU")
    assert "EU" not in sentence("EU")
    assert "over Spain (land only) in 2081–2100" in sentence("Spain (land only)")
    assert "over Northern Europe (sea only) in" in sentence("NEU (sea only)")
    assert "graph/" not in sentence("", variable="graph/tas")
    assert "over land in" in sentence("land")


@pytest.mark.parametrize(
    ("generation", "crpss_p05", "words"),
    [
        ("New", -0.1, "Fitted anew to New, the same constraint shows no skill: errors are 20%"),
        ("New", 0.1, "Fitted anew to New, the same constraint has skill: errors are 20% smaller"),
        ("Old", -0.1, "not tested on another generation"),
    ],
)
def test_trust_tells_of_the_same_constraint_in_another_generation(
    result, generation, crpss_p05, words
):
    def of(one, name, generation):
        runs = [replace(run, generation=generation) for run in one.variants[0].runs]
        return replace(one, name=name, variants=[replace(one.variants[0], runs=runs)])

    later = of(with_skill(result, crpss=0.2, crpss_p05=crpss_p05), "b", generation)
    found = Report(STUDY, [of(result, "a", "Old"), later], {}).answer
    (said,) = (one.text for one in found.trust if "generation" in one.text or "anew" in one.text)
    assert words in said
    assert (found.brief.level == "warning") == ("no skill" in words)


@pytest.mark.parametrize(("truth", "words"), [(12.1, "12.1, inside"), (30, "30.0, outside")])
def test_a_planted_truth_stands_beside_a_synthetic_answer_alone(truth, words):
    published = [{"source": "S", "label": "planted truth", "values": {"p50": truth}}]
    made_up = constraint(published=published, inputs="synthetic").run().result
    assert f"The planted truth is {words} the range" in answer(made_up).sentence
    assert "truth" not in answer(constraint(published=published).run().result).sentence


def test_the_index_opens_on_real_answers_and_ends_on_made_up_ones(tmp_path, result):
    card = Report(STUDY, [result], {}).card()
    studies = {
        "a": ({"claims": [{}]}, "synthetic"),
        "b": ({"claims": [{}]}, ""),
        "c": ({"analyses": {"one": {}}}, ""),
        "d": ({"analyses": {"one": {}, "two": {}}}, ""),
    }
    for name, (settings, caveat) in studies.items():
        files = {
            "report.html": "",
            "provenance.json": {"settings": {"title": name, **settings}},
            "work/report/all/figures.json": {"card": card | {"caveat": caveat}},
        }
        for file, content in files.items():
            write_text(tmp_path / name / file, json.dumps(content))
    assert main(["index", str(tmp_path)]) == 0
    page = (tmp_path / "index.html").read_text("utf-8")
    assert re.findall(r'report.html">(\w)<', page) == list("dcba")


def test_the_index_shows_a_miss_in_a_table_without_statuses(tmp_path):
    write_text(tmp_path / "old/report.html", "")
    write_text(tmp_path / "old/work/report/all/tables.json", "{}")
    write_text(tmp_path / "old/provenance.json", json.dumps({"settings": {"title": "<b>Old"}}))
    write_text(
        tmp_path / "old/published.csv",
        "analysis,quantity,published,ours,tolerance,agrees,inputs,source\n"
        "a,p50,2.8,2.76,0.1,True,,P\na,p95,5.7,5.56,0.1,False,,P\n"
        "a,p05,2,2,0.1,True,recalled,P\na,mean,3,,,,,P\na,sd,1,2,,,,P\n",
    )
    assert main(["index", str(tmp_path)]) == 0
    card = (tmp_path / "index.html").read_text("utf-8").split("<article")[1]
    assert re.findall(r"<b>(\d+)</b>", card) == ["1", "1", "0", "1", "2"]
    assert "95% point is 5.56, against 5.7" in card.split("<details")[0]
    assert "&lt;b&gt;Old" in card


def test_the_scenario_of_an_archive_is_named_and_not_shown_as_a_list():
    runs = cw.source(synthetic_archive={"families": 3, "members": 1}, scenario="ssp245")
    found = cw.diagnose(runs, statistic="mean", period=(2041, 2042))
    assert found.attrs["scenario"] == "ssp245"


@pytest.mark.parametrize(
    ("removed", "named"), [("*ssp585*", "ssp245"), ("*Syn01*ssp245*", "ssp245 or ssp585")]
)
def test_only_the_scenarios_that_runs_follow_are_named(tmp_path, removed, named):
    made = cw.source(synthetic_archive={"families": 3, "members": 1}, scenario=["ssp245", "ssp585"])
    write_archive(made.synthetic_archive, made.scenarios, tmp_path)
    for path in list(tmp_path.rglob(f"{removed}.nc")):
        path.unlink()
    runs = cw.source(archive=tmp_path, scenario=["ssp245", "ssp585"])
    assert cw.diagnose(runs, statistic="mean", period=(2041, 2042)).attrs["scenario"] == named


def test_a_study_about_skill_opens_on_the_method_with_the_most():
    result = constraint(methods=["likelihood", "ols"]).run().result
    study = STUDY | {"lead": {"about": "skill"}}
    for crpss, best in (0.99, "Least squares"), (-0.5, "Likelihood weights"):
        report = Report(study, [with_skill(result, crpss=crpss)], {})
        assert report.card()["value"] == best
        assert report.answer.sentence in report.html().split("</section>")[0]
    assert "Next is “least squares”, whose errors are 50% larger" in report.answer.sentence


def test_a_study_about_skill_needs_two_methods_to_compare(result):
    with pytest.raises(ClimweighError, match="'a' does not test two methods"):
        Report(STUDY | {"lead": {"about": "skill"}}, [result], {})


def test_a_finding_takes_its_numbers_from_the_results_and_stays_text(result):
    numbers = [
        {"label": "median", "analysis": "a"},
        {"label": "gain", "analysis": "a", "column": "crpss"},
    ]
    lead = {"finding": "It is {median} <i>and</i> saves {gain}.", "numbers": numbers}
    report = Report(STUDY | {"lead": lead}, [with_skill(result, crpss=-0.25)], {})
    assert report.card()["finding"] == "It is 12.0 <i>and</i> saves −25%."
    assert "It is 12.0 &lt;i&gt;and" in report.html().split("</section>")[0]


@pytest.mark.parametrize(
    ("numbers", "words"),
    [([], "none of `numbers` has that label"), ([{"label": "x", "analysis": "gone"}], "gone")],
)
def test_a_finding_with_an_unknown_number_is_refused_before_anything_runs(numbers, words):
    analysis = {"ensemble": "runs", "predictors": ["x"], "target": "y"}
    content = {"ensembles": {"runs": {"table": ROWS}}, "analyses": {"a": analysis}}
    with pytest.raises(ClimweighError, match=words):
        cw.Study(content | {"lead": {"finding": "It is {x}.", "numbers": numbers}})


def test_the_doubts_across_generations_name_each_generation_once(result):
    def tested(on, coverage):
        own = replace(result.main.validation.skill["ols"], coverage90=coverage, crpss_p05=-0.1)
        return Transfer("other", on, own)

    transfers = [tested("new", 0.7), tested("new", 0.6), tested("old", 1.0)]
    outcome = replace(result.main, validation=replace(result.main.validation, transfers=transfers))
    (said,) = (one.text for one in in_plain_words(outcome, "ols") if "Across" in one.text)
    assert said.endswith(
        "it is too narrow for new, and no gain over equal weights is shown for new or old."
    )


def test_a_hindcast_that_was_worse_than_equal_weights_says_so(result):
    score = HindcastScore(result.main.estimate("ols"), 1.7, 50, True, -0.7)
    validation = replace(result.main.validation, hindcast=HindcastResult([1], [], [score], None))
    *_, last = in_plain_words(replace(result.main, validation=validation), "ols")
    assert last.text.endswith("but its error was 70% larger than with equal weights.")


def test_the_tables_describe_the_range_that_is_recommended(result):
    unproven = with_skill(result, crpss=0.1, crpss_p05=-0.1, coverage90=0.5)
    held = result.main.validation.skill["equal"].coverage90
    assert answer(unproven).brief.text.endswith(f"unweighted range held {held:.0%}")
    assert "equal weights (recommended)" in Report(STUDY, [unproven], {}).html()
    assert "(recommended)" not in Report(STUDY, [result], {}).html()
