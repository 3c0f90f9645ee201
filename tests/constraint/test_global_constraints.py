"""From the real series to the constraints, against an independent calculation."""

from dataclasses import replace

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.constraint.predictions import Problem, fit_constraints, weight_models
from climweigh.core.ensemble import usable
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import TCR, GregoryECS, Psi, Value
from climweigh.sources.settings import Collection
from climweigh.study.shipped import find_study

COX, DEMO = (yaml.safe_load(find_study(n).read_text(encoding="utf-8")) for n in ("cox2018", "demo"))
MODELS = COX["ensembles"]["cox-models"]["models"]
PRODUCTS = {
    "HadCRUT5.1": "hadcrut5",
    "GISTEMP": "gistemp",
    "NOAA6": "noaaglobaltemp",
    "Berkeley": "berkeley",
    "CowtanWay": "cowtan-way",
}
#: The shipped study's variants. The SD's divisor scales every psi alike, so changes no estimate.
SHIPPED = {
    "a base": ("cmip5", ""),
    "a est=acf ddof=1": ("cmip5", ""),
    "a est=p ddof=0": ("cmip5", "diagnostics.psi.estimator=pearson"),
    "a est=p ddof=1": ("cmip5", "diagnostics.psi.estimator=pearson"),
    "a rcp45 splice": ("cmip5", "continued with RCP4.5"),
    **{f"a obs={name}": ("cmip5", f"observations={key}") for name, key in PRODUCTS.items()},
    **{f"a window={n}": ("cmip5", f"diagnostics.psi.window={n}") for n in (35, 45, 65, 75)},
    "a all CMIP5 with Schlund ECS": ("cmip5", "all CMIP5 models"),
    "b first member, Schlund ECS": ("cmip6", ""),
    "b member mean, Schlund ECS": ("cmip6", "all members"),
    "b first member, Zelinka ECS": ("cmip6", "ECS of Zelinka et al."),
}


def case(ensemble, predictor, target, product=None, **observed):
    methods = {"ols": {"errors": "gaussian"}}
    analysis = {"ensemble": ensemble, "predictors": predictor, "target": target, "methods": methods}
    analysis["observations"] = [product] if product else []
    return analysis | {"observed": {predictor: observed} if observed else {}}


def windows(*names):
    return case(*names, "hadcrut4", sd="windows")


def trend(ensemble, target):
    """The calculation counts internal variability as an error of the observation."""
    return case(ensemble, "trend", target, "hadcrut5", sd=0.0409224, variability=0)


CONTROL = {
    f"{short}{window or ''}": {
        "statistic": statistic,
        "experiment": "piControl",
        "period": {"first": 500},
        "window": window,
        "detrend": True,
        **({"ddof": 0} if statistic == "sd" else {}),
    }
    for short, statistic in {"sd": "sd", "ac": "autocorrelation", "psi": "psi"}.items()
    for window in (None, 55)
}
CONTROL["ac1"] = CONTROL.pop("ac")
TARGETS = {"tcr_ar6": "tcr", "tcr_1pct": "tcr-1pct", "ecs_schlund": "ecs"}
FURTHER = {
    "a second-hand Cox psi": case("table", "table-psi", "table-ecs", value=0.129, sd=0.016),
    "a ESMValTool setup (15 models, windows ending 1934-2014)": windows(
        "fifteen", "psi-historical", "ecs-ar5"
    ),
    "b member mean, Zelinka ECS": windows("members", "psi-historical", "ecs-zelinka"),
    "b first member 1880-2016 ssp585, Schlund ECS": windows("ssp585", "psi", "ecs"),
    **{f"c {m.upper()} {k}": case(m, f"c-{k}", "ecs") for m in ("cmip5", "cmip6") for k in CONTROL},
    **{
        f"c Cox16 subset {k}": case("long", f"c-{k}", "ecs-ar5")
        for k in ("sd", "ac1", "psi", "psi55")
    },
    **{f"d trend_mean vs {k}": trend("members", name) for k, name in TARGETS.items()},
    **{f"d trend_1981_2014 vs {k}": trend("cmip6", name) for k, name in TARGETS.items()},
    "d trend_mean vs tcr_ar6 without KACE-1-0-G": trend("without", "tcr"),
}


@pytest.fixture(scope="module")
def summary(reference):
    return reference("global_summary.csv").set_index("case")


@pytest.fixture(scope="module")
def fits(reference):
    """Fits a case by name. The cases share their diagnostics."""
    control = reference("global_c_picontrol.csv").query("mip == 'CMIP5'")
    first = reference("global_bd_cmip6_models.csv")
    # The calculation drops a model whose first historical run has no scenario; we take its next.
    discontinued = first.model[first.psi_1880_2016_ssp585.isna()].tolist()
    members = {"collection": "cmip6-global", "physics": "pool"}
    cox = COX["ensembles"]["cox-models"]
    ensembles = {
        "table": DEMO["ensembles"]["cox"],
        "fifteen": cox | {"models": [model for model in MODELS if model != "bcc-csm1-1"]},
        "long": cox | {"models": sorted(set(MODELS) & set(control.model))},
        "members": members,
        "without": members | {"exclude": ["KACE-1-0-G"]},
        "ssp585": COX["ensembles"]["cmip6"] | {"scenario": "ssp585", "exclude": discontinued},
    }
    diagnostics = {
        **{f"c-{key}": one for key, one in CONTROL.items()},
        **{f"table-{key}": DEMO["diagnostics"][key] for key in ("psi", "ecs")},
        "trend": {"statistic": "trend", "period": [1981, 2014]},
        "ecs-zelinka": {"statistic": "value", "variable": "ecs", "source": "zelinka"},
        "tcr": {"statistic": "value", "variable": "tcr", "source": "schlund"},
        "tcr-1pct": {"statistic": "tcr"},
    }
    only = {"methods": {"ols": {"errors": "gaussian"}}}
    content = {
        "observations": COX["observations"],
        "ensembles": COX["ensembles"] | ensembles,
        "diagnostics": COX["diagnostics"] | diagnostics,
        "analyses": FURTHER | {name: COX["analyses"][name] | only for name in ("cmip5", "cmip6")},
    }
    study = cw.Study(content, find_study("cox2018"))

    def fit(name):
        analysis, label = SHIPPED.get(name, (name, ""))
        (variant,) = (one for one in study.variants[analysis] if one.label == label)
        problem = Problem(variant.analysis, replace(study.data(variant), detailed=False))
        return weight_models(problem).inputs, fit_constraints(problem)["ols"]

    return fit


def test_every_case_is_covered(summary):
    assert set(summary.index) == {*SHIPPED, *FURTHER}


@pytest.mark.parametrize("name", [*SHIPPED, *FURTHER])
def test_the_fit_and_the_estimate(summary, fits, name):
    expected, (inputs, ols) = summary.loc[name], fits(name)
    assert inputs.relationships[0].across_models.r == pytest.approx(expected.r, abs=0.005)
    assert inputs.n_models == expected.n
    fitted = ols.parameters
    assert_allclose(
        [fitted["intercept"], fitted["residual SD"]], [expected.intercept, expected.s], atol=0.02
    )
    if pd.notna(expected.obs):
        (found,) = ols.estimates
        ours = [found.mean, *found.percentiles]
        assert_allclose(ours, expected["mean":"q95"].astype(float), atol=0.02)


def values(diagnostic, **source):
    runs = usable(diagnose_source(Collection(**source), diagnostic))
    return pd.Series(runs.value.values, [runs.model.values, runs.member.values])


@pytest.mark.parametrize(
    ("estimator", "column"), [("acf", "psi"), ("pearson", "psi_pearson_ddof1")]
)
def test_psi_of_each_model(reference, estimator, column):
    expected = reference("global_a_cox_cmip5.csv").set_index("model")[column]
    ours = values(Psi(period=(1880, 2016), estimator=estimator), **COX["ensembles"]["cox-models"])
    assert_allclose(ours.droplevel(1)[MODELS], expected[MODELS], atol=0.001)


@pytest.mark.parametrize(("generation", "count"), [("CMIP5", 25), ("CMIP6", 64)])
def test_gregory_ecs_is_near_zelinkas_for_every_run(reference, generation, count):
    table = reference("global_e_gregory.csv").query("mip == @generation")
    ours = values(GregoryECS(), collection=f"{generation.lower()}-global", physics="pool")
    ours = ours[list(zip(table.model, table.member, strict=True))]
    assert len(ours) == count
    published = values(Value(variable="ecs"), collection="zelinka2020", physics="pool")
    assert_allclose(ours, published[ours.index], atol=0.2)
    assert_allclose(ours, table.ecs, atol=0.001)


def test_tcr_is_near_that_of_ar6(reference):
    ours = values(TCR(), collection="cmip6-global", physics="pool").droplevel(1)
    expected = reference("global_bd_cmip6_models.csv").set_index("model").tcr_1pct.dropna()
    assert_allclose(ours[expected.index], expected, atol=0.001)
    assessed = values(Value(variable="tcr"), collection="schlund2020").droplevel(1)
    differences = (ours - assessed).dropna().abs()
    assert len(differences) >= 40 and differences.max() < 0.1
