import re

import pytest

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.study.yaml_file import as_written

STUDY = """\
title: Température, 2 °C
ensembles:
  models: {synthetic: {seed: 1}}
  other: {table: data/runs.csv}
diagnostics:
  trend: {statistic: trend, period: [1981, 2014]}
  ecs: {statistic: ecs}
analyses:
  main:
    ensemble: models
    predictors: [trend]
    target: ecs
    methods: [knutti, ols]
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "runs.csv").touch()

    def load(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return cw.Study.load(tmp_path / "study.yaml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows_reads_the_same(load, encoding):
    windows = STUDY.replace("\n", "\r\n").replace("data/", "data\\")
    assert load(windows, encoding).settings == load(STUDY).settings


def test_short_forms_mean_the_same(load):
    short = STUDY.replace("[1981, 2014]", "1981-2014").replace("[trend]", "trend")
    assert load(short).settings == load(STUDY).settings


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("period", "perod", "diagnostics.trend: unknown key 'perod'. Did you mean 'period'?"),
        ("analyses", "analysis", "unknown key 'analysis'. Did you mean 'analyses'?"),
        ("synthetic", "syntetic", "It has 'syntetic'. Did you mean 'synthetic'?"),
        ("seed", "sead", "ensembles.models.synthetic: unknown key 'sead'. Did you mean 'seed'?"),
        ("statistic: trend", "statistc: trend", "It has 'statistc'. Did you mean 'statistic'?"),
        ("statistic: trend", "statistic: trends", "no statistic 'trends'. Did you mean 'trend'?"),
        ("knutti,", "knuti,", "methods: unknown key 'knuti'. Did you mean 'knutti'?"),
        ("[knutti, ols]", "{knutti: {sigma_d: 0}}", "knutti.sigma_d: 0 will not do"),
        ("[trend]", "[trnd]", "no diagnostic is named 'trnd'. Did you mean 'trend'?"),
        ("ensemble: models", "ensemble: model", "no data set is named 'model'. Did you mean"),
        ("1981, 2014", "2014, 1981", "trend.period: [2014, 1981] ends before it starts"),
        ("    target: ecs\n", "", "analyses.main: the key 'target' is missing"),
        ("runs.csv", "run.csv", "run.csv does not exist. Paths are relative to the study file"),
        ("  ecs:", "  trend:", "the key 'trend' on line 6 and again on line 7"),
        ("  ecs:", "\tecs:", "line 7 is not valid YAML"),
        ("methods: [knutti, ols]", "observed: {trend: {value: 1}}", "needs its error"),
        ("methods: [knutti, ols]", "vary: {diagnostics.trnd.per: [year]}", "Did you mean 'trend'?"),
        ("methods: [knutti, ols]", "vary: {targt: [ecs]}", "unknown key 'targt'"),
        ("methods: [knutti, ols]", "vary: {ensembles.other.members: [first]}", "changes nothing"),
    ],
)
def test_a_mistake_gets_one_message_that_names_the_file_and_the_remedy(load, old, new, message):
    with pytest.raises(ClimweighError, match=re.escape(message)) as refusal:
        load(STUDY.replace(old, new))
    assert "study.yaml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


VARY = """\
    vary:
      diagnostics.trend.period: [[1971, 2014], [1991, 2014]]
      methods.knutti.sigma_d: [0.3, 0.6, 0.9]
"""


def test_vary_changes_one_setting_at_a_time(load):
    main, early, _, narrow, *rest = load(STUDY + VARY).variants["main"]
    assert len(rest) == 2
    assert (main.label, early.label) == ("", "diagnostics.trend.period=1971-2014")
    assert early.reads["models", "trend"].diagnostic.period == (1971, 2014)
    assert early.analysis.chosen() == main.analysis.chosen()
    assert narrow.reads == main.reads
    assert narrow.analysis.chosen()["knutti"].sigma_d == 0.3
    assert list(narrow.analysis.chosen()) == ["equal", "knutti", "ols"]


def test_vary_together_tries_every_combination(load):
    variants = load(STUDY + VARY + "    vary_together: true\n").variants["main"][1:]
    settings = {
        (one.reads["models", "trend"].diagnostic.period[0], one.analysis.chosen()["knutti"].sigma_d)
        for one in variants
    }
    assert settings == {(year, sigma) for year in (1971, 1991) for sigma in (0.3, 0.6, 0.9)}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
MANY = "".join(
    f"      validation.{key}: {list(range(100, 200))}\n" for key in ("seed", "bootstrap")
)


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 50_000 + "]" * 50_000,
        LAUGHS,
        "a: &a [*a]",
        "#" * 3_000_000,
        f"{STUDY}    vary_together: true\n    vary:\n{MANY}",
    ],
    ids=["nesting", "aliases", "recursion", "size", "variants"],
)
def test_a_study_past_a_limit_is_refused(load, text):
    with pytest.raises(ClimweighError, match="limit"):
        load(text)


def test_numbers_and_words_mean_what_they_say(load):
    written = STUDY.replace("Température, 2 °C", "1:30").replace("{seed: 1}", "{seed: 08}")
    written = written.replace("[1981, 2014]", "[1981, 2014], lat: [060, 090], coverage: 9e-1")
    written = written.replace("{statistic: ecs}", "{statistic: ecs, label: NO, cells: no}")
    study = load(written).settings
    trend, ecs = study.diagnostics["trend"], study.diagnostics["ecs"]
    assert (study.title, study.ensembles["models"].synthetic.seed) == ("1:30", 8)
    assert (trend.lat, trend.coverage, ecs.label, ecs.cells) == ((60, 90), 0.9, "NO", False)


def test_what_snakemake_took_for_octal_is_read_again(tmp_path):
    (tmp_path / "study.yaml").write_text("box: {lat: [060, 075], level: 0100}\n")
    config = {"box": {"lat": [48, 61], "level": 850}, "title": "from the command line"}
    assert as_written(config, tmp_path / "study.yaml") == config | {
        "box": {"lat": [60, 75], "level": 850}
    }
