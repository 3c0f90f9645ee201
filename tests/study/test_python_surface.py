"""`import climweigh as cw`, used as in a notebook."""

import io
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import climweigh as cw
from climweigh.cli import main
from climweigh.constraint import case
from climweigh.methods.knutti import Knutti
from climweigh.validation.interface import WeightedFit

MODELS = ["CESM2", "CESM2-WACCM", "CanESM5", "GFDL-CM4", "INM-CM5-0", "MIROC6", "MRI-ESM2-0"]
X = [0.21, 0.19, 0.245, 0.15, 0.08, 0.105, 0.13]
Y = [5.15, 4.68, 5.6, 3.9, 1.92, 2.6, 3.125]
TABLE = pd.DataFrame({"model": MODELS, "x": X, "y": Y})
BY_MODEL = TABLE.set_index("model")
MEMBERS = pd.concat(
    TABLE.assign(member=f"r{number}i1p1f1", x=TABLE.x + step, y=TABLE.y - step)
    for number, step in ((1, -0.01), (2, 0.01))
)
BY_RUN = MEMBERS.set_index(["model", "member"])
#: The least-squares line at the observed value. The members' means lie on the same line.
ON_THE_LINE = np.polyval(np.polyfit(X, Y, 1), 0.14)


def constrain(runs=TABLE, **changes):
    usual = {"target": "y", "observed": {"x": 0.14}, "methods": ["family", "ols"]}
    return cw.constrain(runs, **usual | changes)


def median(out):
    return float(out.distribution("ols").quantile(0.5))


FORMS = {
    "a column of models": TABLE,
    "an index of models": BY_MODEL,
    "an unnamed index": BY_MODEL.rename_axis(None),
    "an index of another name": BY_MODEL.rename_axis("GCM or ESM"),
    "both index and column": TABLE.set_index("model", drop=False),
    "a numbered index with a name": TABLE.rename_axis("row"),
    "an index of text beside the column": TABLE.set_axis(list("abcdefg")),
    "capitals": TABLE.rename(columns={"model": "Model"}),
    "source_id": TABLE.rename(columns={"model": "source_id"}).set_axis(list("abcdefg")),
    "text and other columns": TABLE.assign(
        remark="fine, I think", ok=True, z=np.nan, pairs=[[1, 2]] * 7
    ),
    "nullable types": TABLE.convert_dtypes(),
    "categories": TABLE.astype({"model": "category"}),
    "a row without values": pd.concat([TABLE, pd.DataFrame({"model": ["Mine"], "x": [0.5]})]),
    "members": MEMBERS,
    "a MultiIndex": BY_RUN,
    "an unnamed MultiIndex": BY_RUN.rename_axis([None, None]),
    "members first": BY_RUN.swaplevel(),
    "members in the index": MEMBERS.set_index("member"),
    "lists": TABLE.to_dict("list"),
    "mappings": BY_MODEL.to_dict(),
    "Series in two orders": {"x": BY_MODEL.x, "y": BY_MODEL.y[::-1]},
    "a Dataset": BY_MODEL.to_xarray(),
    "a Dataset with members": BY_RUN.to_xarray(),
    "a stacked Dataset": BY_RUN.to_xarray().stack(run=["model", "member"]),
    "a Dataset of a table": TABLE.to_xarray(),
    "arrays in two orders": {"x": BY_MODEL.x.to_xarray(), "y": BY_MODEL.y[::-1].to_xarray()},
    "a Series and an array": {"x": BY_MODEL.x[::-1], "y": BY_MODEL.y.to_xarray()},
}


@pytest.mark.parametrize("runs", FORMS.values(), ids=FORMS)
def test_every_form_of_the_runs_gives_the_line_and_finds_the_families(runs):
    out = constrain(runs, detailed=False)
    assert median(out) == pytest.approx(ON_THE_LINE)
    shares = out.weights.query("method == 'family'").groupby("model").weight.sum()
    assert shares[MODELS].tolist() == pytest.approx([1 / 12, 1 / 12, *[1 / 6] * 5])


@pytest.mark.parametrize(
    ("x", "y"),
    [(0, 1), ("trend (K/decade)", "ΔT [K]"), ("a.b", "<b>&"), ("T", "t2"), ("x", "value")],
)
@pytest.mark.parametrize("form", [lambda table: table, pd.DataFrame.to_xarray, dict])
def test_columns_may_have_any_name(form, x, y):
    out = constrain(form(BY_MODEL.set_axis([x, y], axis=1)), target=y, observed={x: 0.14})
    assert median(out) == pytest.approx(ON_THE_LINE)


@settings(max_examples=10)
@given(st.permutations(range(7)), st.permutations(range(7)), st.floats(1e-3, 1e4))
def test_neither_order_nor_scale_matters(first, second, scale):
    runs = {"x": BY_MODEL.x.iloc[first] * scale, "y": BY_MODEL.y.iloc[second].to_xarray()}
    out = constrain(runs, observed={"x": 0.14 * scale}, detailed=False)
    assert median(out) == pytest.approx(ON_THE_LINE)


@pytest.mark.parametrize(
    "observed",
    [
        {"x": [0.14, 0.02]},
        {"x": np.array([0.14, 0.02])},
        {"x": (xr.DataArray(0.14), np.float32(0.02))},
        {"x": {"value": 0.14, "half_width": 1.959964 * 0.02}},
        pd.Series({"x": (0.14, 0.02)}),
    ],
)
def test_every_form_of_the_observation_gives_the_same(observed):
    ours, plain = (constrain(observed=one).estimates.p95 for one in (observed, {"x": (0.14, 0.02)}))
    assert_allclose(ours, plain, rtol=1e-6)


def test_the_mean_of_a_map_is_weighted_by_area_and_other_attributes_are_ignored():
    """A cell at 60 degrees has half the area of one on the equator."""
    runs = BY_MODEL.to_xarray()
    runs["y"] = runs.y * xr.DataArray([[1.0], [4.0]], {"lat": [0, 60], "lon": [0]})
    runs.y.attrs = {"units": "K", "period": "late", "citations": "mine", "limits": "none"}
    out = constrain(runs)
    assert median(out) == pytest.approx(2 * ON_THE_LINE)
    assert set(out.estimates.units) == {"K"}
    assert_allclose(out.field("y").expected.sel({"method": "equal", "lat": 60}), 4 * np.mean(Y))


def test_a_run_without_a_value_is_listed():
    runs = constrain(FORMS["a row without values"]).runs.set_index("model")
    assert runs.loc["Mine", ["status", "reason"]].tolist() == ["excluded", "has no y"]


def test_without_an_observation_the_methods_are_only_tested():
    out = constrain(observed=None, predictors="x")
    assert out.estimates.method.tolist() == ["equal", "family"]
    assert out.skill.method.tolist() == ["equal", "family", "ols"]


def test_the_tables_have_the_public_columns():
    columns = {
        "estimates": "method quantity kind units mean sd p05 p17 p50 p83 p95 n_models inputs",
        "skill": "method leave_out crps crpss crpss_p05 crpss_p95 coverage66 coverage90 width90 "
        "correlation inputs crpss_beyond",
        "weights": "method model member family weight model_weight",
        "diagnostics": "dataset diagnostic model member value units window_sd undefined_windows",
        "evidence": "method quantity kind value inputs",
        "runs": "dataset model member institution family generation status reason",
    }
    out = constrain()
    for name, own in columns.items():
        assert " ".join(getattr(out, name)) == f"analysis variant {own}"
    assert " ".join(out.published) == (
        "analysis quantity published ours tolerance agrees inputs source status"
    )


class NearestFit(WeightedFit):
    def weights(self, observation):
        offsets = self.training.diagnostics["x"].values[:, 0] - observation["x"].value
        return (np.abs(offsets).argsort().argsort() < 3) * 1.0


class Nearest(cw.Method):
    name = "nearest"

    def fit(self, training):
        return NearestFit(training)


class Nameless(cw.Method):
    def fit(self, training):
        return NearestFit(training)


class Impostor(Nearest):
    name = "equal"


def test_a_method_of_ones_own_is_tested_weighted_and_drawn():
    out = constrain(methods=["ols", Nearest()], headline="nearest")
    assert out.distribution().mean() == pytest.approx((3.9 + 2.6 + 3.125) / 3)
    assert out.apply(BY_MODEL.x).mean() == pytest.approx((0.15 + 0.105 + 0.13) / 3)
    assert out.skill.set_index("method").crpss["nearest"] > 0
    assert out.weights.query("method == 'nearest'").weight.max() == pytest.approx(1 / 3)
    figures = out.figures()
    assert {"constraint", "distributions", "weights", "skill"} <= figures.keys()
    assert "nearest" in [label.get_text() for label in out.plot().axes[1].get_yticklabels()]


def test_an_object_stands_for_a_name_with_its_settings():
    named = constrain(methods={"ols": {}, "knutti": {"sigma_d": 0.4}})
    given = constrain(methods=["ols", Knutti(sigma_d=0.4)])
    pd.testing.assert_frame_equal(given.estimates, named.estimates)


ONES = dict.fromkeys(MODELS, 1.0)


def test_apply_weights_ones_own_values():
    """The two CESM2 models have 1/12 each, and the five others 1/6."""
    out, values = constrain(), ONES | {"cesm2": 13.0, "Unweighted": 99.0}
    del values["CESM2"]
    for form in (values, pd.Series(values), pd.Series(values).rename_axis("model").to_xarray()):
        assert out.apply(form, method="family").mean() == pytest.approx(2)
    values["MIROC6"] = np.nan
    assert out.apply(values, method="family", missing="drop").mean() == pytest.approx(22 / 10)
    runs = {(model, "a"): 1.0 for model in MODELS} | {("MIROC6", "b"): 13.0}
    assert out.apply(runs, method="family").mean() == pytest.approx(2)


def test_the_target_itself_gives_back_the_weighted_estimate():
    out = constrain(MEMBERS, methods={"knutti": {"sigma_d": 0.3, "members": "separate"}})
    assert out.weights.query("method == 'knutti' and model == 'MIROC6'").weight.nunique() == 2
    for values in (BY_RUN.y, BY_RUN.y.swaplevel(), BY_RUN.y.to_xarray()):
        assert out.apply(values).mean() == pytest.approx(out.distribution().mean(), rel=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: constrain(TABLE.to_numpy()), "given as a ndarray"),
        (lambda: constrain(TABLE[["x", "y"]]), "which model each value belongs to"),
        (lambda: constrain(TABLE[:0]), "is empty"),
        (lambda: constrain({"x": X, "y": Y}), "no labels"),
        (lambda: constrain({"model": MODELS, "x": X[1:], "y": Y}), "do not make a table"),
        (lambda: constrain({"x": xr.DataArray(X), "y": xr.DataArray(Y)}), "no labels"),
        (lambda: constrain({"x": BY_MODEL.x, "y": BY_MODEL.y.rename(lambda m: f"a{m}")}), "usable"),
        (lambda: constrain(TABLE.assign(model=[None, *MODELS[1:]])), "model"),
        (lambda: constrain(pd.concat([TABLE, TABLE.x], axis=1)), "two columns 'x'"),
        (lambda: constrain(MEMBERS.drop(columns="member")), "are both"),
        (lambda: constrain(TABLE.assign(y="high")), "'high'"),
        (lambda: constrain(TABLE.assign(y=[-np.inf, *Y[1:]]).to_xarray()), "finite"),
        (lambda: constrain(BY_MODEL[:0].to_xarray()), "is empty"),
        (lambda: constrain(TABLE.assign(model=[None, *MODELS[1:]]).to_xarray()), "without a model"),
        (lambda: constrain(BY_MODEL.to_xarray().expand_dims("k")), "'k' of 'x' has no labels"),
        (lambda: cw.Study.load("title: no file\n" * 99), "cannot be read|no file or shipped"),
        (lambda: constrain(target="yy"), "Did you mean 'y'"),
        (lambda: constrain(target=None), "target"),
        (lambda: constrain(target=["y"]), "target"),
        (lambda: constrain(observed=None), "There is no predictor"),
        (lambda: constrain(observed=(0.14, 0.01)), "`observed` is"),
        (lambda: constrain(observed={"z": (1, 1)}), "no column 'z'"),
        (lambda: constrain(BY_MODEL.to_xarray(), observed={"z": (1, 1)}), "have no 'z'"),
        (lambda: constrain(predictors=["x"], observed={"z": 1}), "'z', which is no predictor"),
        (lambda: constrain(observed={"x": "0.14"}), r"as \(value, sd\)"),
        (lambda: constrain(observed={"x": (1, 2, 3)}), r"as \(value, sd\)"),
        (lambda: constrain(observed={"x": (0.14, -1)}), "x.sd"),
        (lambda: constrain(observed={"x": np.nan}), "finite"),
        (lambda: constrain(observed={"x": 140}), "in the models' units"),
        (lambda: constrain(methods=["OLSS"]), "Did you mean 'ols'"),
        (lambda: constrain(methods={"ols": {"eror": 1}}), "Did you mean 'errors'"),
        (lambda: constrain(methods=[Nearest]), "an instance"),
        (lambda: constrain(methods=[Nameless()]), "has no `name`"),
        (lambda: constrain(methods=[Nearest(), Nearest()]), "Two methods are named"),
        (lambda: constrain(methods=[Impostor()]), "Two methods are named"),
        (lambda: Knutti(sigma_d=-1), "Knutti: sigma_d: -1 will not do"),
        (lambda: constrain(treshold=[1]), "Did you mean 'thresholds'"),
        (lambda: constrain(vary={"target": ["x"]}), "needs a study"),
        (lambda: constrain(leave_out="families"), "'family'"),
        (lambda: constrain(leave_out="model", validation=3), "`validation` is 3"),
        (lambda: constrain(bounds=0), "bounds"),
        (lambda: constrain(families=["a"]), "`families` is"),
        (lambda: constrain(families={"CESM22": "a"}), "Did you mean 'CESM2'"),
        (lambda: constrain().apply(ONES), "No method of this analysis weights"),
        (lambda: constrain().apply(ONES, method="ols"), "no method with weights 'ols'"),
        (lambda: constrain().apply(Y, method="family"), "is a list"),
        (lambda: constrain().apply({}, method="family"), "model"),
        (lambda: constrain().apply(TABLE.y, method="family"), "which model"),
        (lambda: constrain().apply({"CESM2": 1}, method="family"), "has none for"),
        (lambda: constrain().apply(ONES | {"CESM2": "a"}, method="family"), "holds 'a'"),
        (lambda: constrain().apply(ONES | {"CESM2": -np.inf}, method="family"), "finite"),
        (lambda: constrain().apply(ONES, missing="skip"), "'refuse' or 'drop'"),
        (lambda: constrain().distribution("kalman"), "no method 'kalman'"),
        (lambda: constrain().distribution().quantile(95), "from 0 to 1"),
        (lambda: constrain().field("y"), "no series or map 'y'"),
        (lambda: constrain().plot("skil"), "Did you mean 'skill'"),
        (lambda: cw.Study("demo"), "use `Study.load`"),
        (lambda: cw.Study({"analysis": {}}), "Did you mean 'analyses'"),
        (lambda: cw.Study.load("nowhere.yaml"), "no file or shipped study"),
        (lambda: cw.Study.load("demo").run(), "several analyses"),
        (lambda: cw.Study.load("demo").run("cocks"), "no analysis 'cocks'"),
        (lambda: cw.Study.load("demo").run(["cox"]), "no analysis"),
    ],
)
def test_bad_input_is_refused_in_plain_words(call, message):
    with pytest.raises(cw.ClimweighError, match=message):
        call()


@pytest.mark.parametrize("content", [b"", b"- a list", b"a: [", b"\x00\xff\x01", b"1: 2"])
def test_a_file_that_is_no_study_is_refused_by_name(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(cw.ClimweighError, match=r"mine\.yaml"):
        cw.Study.load(tmp_path / "mine.yaml").run()


def test_the_result_shows_itself_and_escapes_the_users_text():
    out = constrain(TABLE.rename(columns={"y": "<i>y"}), target="<i>y")
    heading, _, *rows = repr(out).splitlines()
    assert heading == "<i>y from 7 models"
    assert rows[2].split()[:2] == ["ols", f"{ON_THE_LINE:.2f}"]
    assert "&lt;i&gt;y" in out._repr_html_() and "<i>" not in out._repr_html_()
    figure = out.plot()
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "analysis"), [("lewis2014", "priors"), ("sherwood2020", "annan2006")]
)
def test_other_kinds_show_and_draw_themselves_too(name, analysis):
    out = cw.Study.load(name).run(analysis, variants=False)
    method = out.outcome.headlines[0].method
    assert method in repr(out) and method in out._repr_html_()
    assert isinstance(out.plot(), Figure)
    with pytest.raises(cw.ClimweighError, match="has no weights"):
        out.apply(ONES)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, climweigh; sys.exit(len({'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_constraint_loads_no_other_kind_of_analysis_and_no_matplotlib():
    code = f"""
import sys, climweigh as cw
str(cw.constrain({TABLE.to_dict("list")}, target="y", observed=dict(x=0.14), methods="ols"))
sys.exit(len({{"climweigh.sensitivity", "matplotlib"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


WORLD = {"synthetic": {"seed": 1, "families": 6}, "scenario": "ssp245"}
RECORD = {"synthetic": {"seed": 1, "real_world": 3.0}}
DIAGNOSTICS = {
    "trend": {"statistic": "trend", "period": [1981, 2014]},
    "warming": {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014]},
}
ANALYSIS = {"target": "warming", "methods": ["knutti", "ols", "calibrated"]}


def study(**more):
    data = {"ensemble": "models", "observations": "real", "predictors": "trend"}
    return cw.Study(
        {
            "ensembles": {"models": WORLD},
            "observations": {"real": RECORD},
            "diagnostics": DIAGNOSTICS,
            "analyses": {"a": ANALYSIS | data | {"observed": {"trend": {"sd": 0.01}}} | more},
        }
    )


def test_a_notebook_a_study_and_the_command_give_the_same_numbers(tmp_path, capsys, monkeypatch):
    runs = {name: cw.diagnose(cw.source(**WORLD), **one) for name, one in DIAGNOSTICS.items()}
    seen = cw.diagnose(cw.source(**RECORD), **DIAGNOSTICS["trend"])
    ours, theirs = cw.constrain(runs, observed={"trend": (seen, 0.01)}, **ANALYSIS), study().run()
    for name in ("estimates", "skill", "weights"):
        one, other = (getattr(out, name).drop(columns="analysis") for out in (ours, theirs))
        pd.testing.assert_frame_equal(one, other, rtol=1e-9)
    table = xr.Dataset(runs).to_dataframe()[["model", "member", "family", "trend", "warming"]]
    table.dropna().to_csv(tmp_path / "runs.csv", index=False)
    words = f"--target warming --csv --observed trend={seen.item()}:0.01 --method".split()
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    assert main(["constrain", str(tmp_path / "runs.csv"), *words, *ANALYSIS["methods"]]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert_allclose(printed[["p05", "p95"]], ours.estimates[["p05", "p95"]], rtol=1e-8)
    assert_allclose(printed.crps, ours.skill.crps, rtol=1e-8)


def test_methods_run_on_one_thread_and_the_callers_threads_come_back():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    seen, fit = set(), Knutti.fit
    constrain()  # so that all libraries are loaded
    with (
        threadpool_limits(2, "blas"),
        patch.object(Knutti, "fit", lambda *given: seen.update(threads()) or fit(*given)),
    ):
        constrain(methods=[Knutti(sigma_d=0.5)], detailed=False)
        study(methods={"knutti": {"sigma_d": 0.5}}).run()
        assert (seen, threads()) == ({1}, {2})


def test_each_variant_joins_its_runs_once():
    with patch.object(case, "build_case", wraps=case.build_case) as spy:
        study(methods=["ols"], vary={"validation.seed": [1, 2]}).run()
    assert spy.call_count == 3
