"""Expected values on real data are from an independent calculation of the same model."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from climweigh.commands.export import main as export
from climweigh.core.errors import ClimweighError
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

TIMES, VALUES = np.arange(5.0), np.array([1.2, 2.7, 5.3, 7.1, 8.8])
LINE = {"a": {"range": [1, 3], "step": 0.01}, "b": {"range": [-2, 4], "step": 0.02}}


def quantiles(result, method, quantity="S"):
    return np.array(result.estimate(method, quantity).percentiles[::2])


@pytest.fixture
def calibrate(outcome_of):
    def run(**settings):
        return outcome_of({"analyses": {"a": {"kind": "calibration", **settings}}}, "a")

    return run


@pytest.fixture
def line(calibrate):
    def run(parameters=LINE, **observable):
        points = {"times": TIMES.tolist(), "values": VALUES.tolist(), "sd": 0.5} | observable
        simulator = {"powers": {"a": 1, "b": 0}}
        return calibrate(simulator=simulator, parameters=parameters, observables={"y": points})

    return run


@pytest.fixture
def table(calibrate, tmp_path):
    """Calibrates runs of a curved simulator, its three outputs mixed by a matrix."""

    def write(name, header, rows):
        np.savetxt(tmp_path / name, np.atleast_2d(rows), delimiter=",", header=header, comments="")
        return str(tmp_path / name)

    def run(mixing=None, levels=8, parameters=None, **observable):
        mixing = np.eye(3) if mixing is None else mixing
        a, b = np.array(list(product(np.linspace(1, 3, levels), np.linspace(0, 2, levels)))).T
        outputs = np.column_stack([a + b, a**2, b * a]) @ mixing
        segments = np.random.default_rng(0).normal(0, 0.3, (40, 3)) @ mixing
        files = {
            "columns": ["u", "v", "w"],
            "observed": write("observed.csv", "u,v,w", [3.1, 4.2, 1.9] @ mixing),
            "segments": write("segments.csv", "u,v,w", segments),
        }
        return calibrate(
            simulator={"table": write("runs.csv", "a,b,u,v,w", np.column_stack([a, b, outputs]))},
            parameters=parameters or {"a": {"range": [1, 3]}, "b": {"range": [0, 2]}},
            observables={"all": files | observable},
        )

    return run


def test_a_line_gives_least_squares_by_every_method(line, value, notes):
    result, fit = line(), stats.linregress(TIMES, VALUES)
    expected = stats.norm.ppf([0.05, 0.5, 0.95], fit.slope, 0.5 / np.sqrt(10))
    for method in "objective", "uniform", "profile":
        assert_allclose(quantiles(result, method, "a"), expected, atol=5e-4)
    squares = np.sum((VALUES - fit.intercept - fit.slope * TIMES) ** 2) / 0.25
    assert value(result, "goodness of fit") == pytest.approx(stats.chi2.sf(squares, 3), abs=2e-3)
    assert not notes(result, "warning")


def test_a_measured_parameter_and_a_common_error_are_generalised_least_squares(line):
    measured = LINE["b"] | {"measured": {"mean": 0.5, "sd": 0.2}}
    result = line({"a": LINE["a"], "b": measured}, scale_sd=0.05)
    design = np.column_stack([TIMES, np.ones(5)])
    weights = np.linalg.inv(0.25 * np.eye(5) + 0.05**2 * np.outer(VALUES, VALUES))
    covariance = np.linalg.inv(design.T @ weights @ design + np.diag([0, 25]))
    mean = covariance @ (design.T @ weights @ VALUES + [0, 25 * 0.5])
    expected = stats.norm.ppf([0.05, 0.5, 0.95], mean[0], np.sqrt(covariance[0, 0]))
    assert_allclose(quantiles(result, "objective", "a"), expected, atol=5e-4)


def test_a_bad_fit_and_a_coarse_grid_are_reported(line, notes):
    warnings = " ".join(notes(line(sd=0.015), "warning"))
    assert "ranges are too narrow" in warnings
    assert "does not resolve it" in warnings
    with pytest.raises(ClimweighError, match=r"near a = 1\.96, hold 100% of the probability"):
        line(sd=0.001)


def test_at_full_rank_a_linear_map_of_the_data_changes_nothing(table):
    mixing = np.array([[2, 1, 0], [0, 30, 1], [5, 0, -1]])
    plain, mixed, cut = table(), table(mixing), table(mixing, truncation=2)
    for method in "objective", "uniform", "profile":
        assert_allclose(quantiles(mixed, method, "b"), quantiles(plain, method, "b"), atol=1e-3)
    assert np.abs(quantiles(cut, "uniform", "b") - quantiles(plain, "uniform", "b")).max() > 0.01


def test_no_probability_lies_outside_the_runs(table, notes):
    result = table(parameters={"a": {"range": [1, 5]}, "b": {"range": [0, 2]}}, sd=3)
    assert 2.5 < quantiles(result, "uniform", "a")[2] < 3
    assert quantiles(result, "profile", "a")[2] == np.inf
    assert any("edge of the runs" in text for text in notes(result, "warning"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"truncation": 4}, "'all': a truncation of 4 is above the rank"),
        ({"truncation": 1}, "1 output.* cannot determine 2 parameters"),
        ({"segments": None}, "has no error"),
        ({"columns": ["u", "vv"]}, "no column 'vv'. Did you mean 'v'"),
        ({"sd": [1, 2]}, r"3 value\(s\), but `sd` gives 2"),
        ({"levels": 4}, "16 runs are too few"),
        ({"parameters": {"a": {"range": [5, 6]}, "b": {"value": 1}}}, "no point of the grid"),
        ({"parameters": {"a": {"range": [1, 3], "step": 1e-8}}}, "over the limit"),
    ],
)
def test_refusals(table, changes, message):
    with pytest.raises(ClimweighError, match=message):
        table(**changes)


def test_a_missing_output_names_its_row(calibrate, tmp_path):
    (tmp_path / "runs.csv").write_text("My runs\na,u\n1,2\n2,\n")
    with pytest.raises(ClimweighError, match=r"runs.csv, row 4, column 'u'.*missing"):
        calibrate(
            simulator={"table": str(tmp_path / "runs.csv")},
            parameters={"a": {"range": [1, 2]}},
            observables={"y": {"columns": "u", "values": [1], "sd": 1}},
        )


@pytest.mark.parametrize(
    ("variant", "dof", "uniform", "objective", "profile"),
    [
        ("", 353, [1.11, 2.53, 11.58], [1.23, 2.19, 4.71], [0.97, 2.0, 4.44]),
        ("1902-2001, 9 EOFs", 333, [1.33, 2.42, 9.40], [1.35, 2.20, 4.42], [1.13, 2.1, 4.17]),
        ("1860-2019, 15 EOFs", 198, [1.34, 1.84, 2.58], [1.36, 1.85, 2.55], [1.29, 1.8, 2.54]),
        ("1860-2019, 4 EOFs", 198, [1.47, 2.24, 3.87], [1.48, 2.20, 3.42], [1.44, 2.2, 3.42]),
    ],
)
def test_real_observations(mirror, outcome_of, variant, dof, uniform, objective, profile):
    result = outcome_of("lewis2013", "calibration", variant)
    assert_allclose(quantiles(result, "uniform"), uniform, atol=0.01)
    assert_allclose(quantiles(result, "objective"), objective, atol=0.01)
    # The other calculation took the largest value on the grid, where we interpolate.
    assert_allclose(quantiles(result, "profile"), profile, atol=0.05)
    surface, _ = result.compared
    assert surface.dof == dof
    used = [run for run in result.runs if (run.dataset, run.status) == ("cmip6", "used")]
    assert len(used) == len({run.model for run in used}) == 48


@pytest.mark.parametrize("design", [{}, {"runs": 400, "scattered": True}])
def test_the_exported_model_gives_the_same_quantiles(mirror, outcome_of, value, tmp_path, design):
    export("lewis2013", str(tmp_path), **design)
    result = outcome_of(tmp_path / "study.yaml", "table")
    assert_allclose(quantiles(result, "uniform"), [1.11, 2.53, 11.58], atol=0.02)
    assert_allclose(quantiles(result, "objective"), [1.23, 2.19, 4.71], atol=0.02)
    assert_allclose(quantiles(result, "objective", "k"), [0.05, 0.31, 0.82], atol=0.01)
    assert_allclose(quantiles(result, "objective", "aerosol"), [-1.34, -0.61, 0.27], atol=0.01)
    assert 0 < value(result, "emulator error") < 0.05
    with pytest.raises(ClimweighError, match="is not empty"):
        export("lewis2013", str(tmp_path))


def test_old_evidence_is_refused_and_other_years_are_not(mirror, outcome_of):
    def run(more=None, **changes):
        study = read_yaml(find_study("lewis2013"))
        analysis = study["analyses"]["calibration"]
        analysis |= {"variants": {}, "published": [], "control": None, **changes}
        analysis["parameters"]["aerosol"] = {"value": -1}
        analysis["observables"]["surface"]["sd"] = 0.1
        analysis["observables"] |= more or {}
        return outcome_of(study, "calibration")

    with pytest.raises(ClimweighError, match=r"IGCC temperature' \(1906-1995\) in the observable"):
        run(prior_holds=[{"record": "igcc", "years": [1850, 1910]}])
    assert run(prior_holds=[{"record": "igcc", "years": [1850, 1905]}]).estimates
    trend = {"of": "surface", "statistic": "trend", "values": [0.2], "sd": 0.05}
    with pytest.raises(ClimweighError, match=r"'surface temperature' \(1990-2019\) in the obs"):
        run({"recent": trend | {"period": [1990, 2019]}})
    assert run({"recent": trend | {"period": [1996, 2019]}}).estimates
