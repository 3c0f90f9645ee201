"""`climweigh constrain`, as a user calls it."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from climweigh.cli import main
from climweigh.constraint.case import MOST_MODELS, MOST_RUNS

NUMBERS = ["p05", "p50", "p95", "crpss", "coverage90"]


def runs(models=8, members=2):
    rng = np.random.default_rng(0)
    model = np.repeat(np.arange(models), members)
    y = 3 + rng.normal(size=models)[model] + rng.normal(0, 0.1, len(model))
    labels = {
        "model": [f"M{number}" for number in model],
        "member": [f"r{number + 1}i1p1f1" for number in range(members)] * models,
        "family": [f"F{number % 6}" for number in model],
    }
    return pd.DataFrame({**labels, "x": y - 3 + rng.normal(0, 0.3, len(model)), "y": y})


@pytest.fixture
def constrain(tmp_path, capsys, monkeypatch):
    """Gives the printed table, by method, and the notes; for a refusal, only the message."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def run(table, *options, observed="x=0.3:0.1", status=0):
        table.to_csv(tmp_path / "runs.csv", index=False)
        words = ["constrain", str(tmp_path / "runs.csv"), "--target", "y", "--csv", *options]
        assert main([*words, "--observed", *observed.split()]) == status
        out, err = capsys.readouterr()
        return err if status else (pd.read_csv(io.StringIO(out), index_col="method"), err)

    return run


def test_csv_has_a_row_per_method_and_the_columns_of_both_tables(constrain):
    table, notes = constrain(runs())
    assert " ".join(table.index) == (
        "equal family knutti likelihood ols bayes kalman discrepancy calibrated matched"
    )
    assert " ".join(table.columns) == (
        "analysis variant quantity kind units mean sd p05 p17 p50 p83 p95 n_models inputs "
        "leave_out crps crpss crpss_p05 crpss_p95 coverage66 coverage90 width90 correlation"
    )
    assert np.isfinite(table[NUMBERS].to_numpy()).all()
    assert "all models share" in notes


def test_ols_gives_the_textbook_prediction_interval(constrain):
    given = runs(members=1)
    line, x = stats.linregress(given.x, given.y), given.x
    scatter = np.std(given.y - line.slope * x, ddof=2)
    scale = scatter * np.sqrt(1 + 1 / 8 + (0.3 - x.mean()) ** 2 / (8 * x.var(ddof=0)))
    expected = stats.t(6, line.intercept + 0.3 * line.slope, scale).ppf([0.05, 0.5, 0.95])
    table, notes = constrain(given, "--method", "OLS", observed="x=0.3")
    assert list(table.loc["ols", ["p05", "p50", "p95"]]) == pytest.approx(expected, abs=1e-3)
    assert "taken as exact" in notes


def with_copies(table):
    copies = [table[:1].assign(member=f"r{number}i1p1f1") for number in range(50, 99)]
    return pd.concat([table, *copies])


@pytest.mark.parametrize(
    ("change", "observed"),
    [
        (lambda t: t.sample(frac=1, random_state=1), "x=0.3:0.1"),
        (with_copies, "x=0.3:0.1"),
        (lambda t: t.rename(columns={"x": "X (K/yr)", "y": "Y [K]"}), "x=0,3:0,1"),
        (lambda t: t.assign(x=t.x * 1e23), "x=3e22:1e22"),
        (lambda t: t.assign(x=(t.x + 1000) * 1e-15), "x=1000.3e-15:1e-16"),
        (lambda t: t.assign(c=1), "c=1:0.1 x=0.3:0.1"),
        (lambda t: t.assign(c=5 - 2 * t.x), "x=0.3:0.1 c=4.4:0.2"),
    ],
    ids=["shuffled", "copies", "headers", "huge", "tiny", "constant", "repeated"],
)
def test_what_adds_no_information_changes_no_method(constrain, change, observed):
    changed = constrain(change(runs()), observed=observed)[0]
    pd.testing.assert_frame_equal(changed[NUMBERS], constrain(runs())[0][NUMBERS], atol=1e-6)


@pytest.mark.parametrize("unit", ["family", "institution", "model", "run"])
def test_three_models_will_do_and_what_cannot_be_tested_says_why(constrain, unit):
    table, notes = constrain(runs(3, 1), "--leave-out", unit)
    assert table.leave_out["calibrated"] == unit
    assert "No estimate by discrepancy: it needs 5 models" in notes
    assert "is withheld, it needs 3 models or more, and has 2" in notes


def test_one_family_gives_estimates_but_no_skill(constrain):
    table, notes = constrain(runs().assign(family="F"))
    assert table.p50.notna().all()
    assert table.crpss.isna().all()
    assert "leave out less" in notes


def test_a_missing_cell_or_a_fill_value_excludes_its_run(constrain):
    given = runs(members=1)
    given.loc[0, "x"], given.loc[1, "y"], given.loc[2, "y"] = np.nan, 1e20, 9.96921e36
    table, notes = constrain(given, "--method", "equal")
    assert table["mean"]["equal"] == pytest.approx(given.y[3:].mean())
    assert "M1 r1i1p1f1 is excluded: has no y" in notes


def test_a_copy_under_another_name_draws_a_warning(constrain):
    given = runs(members=1)
    assert "same predictors" not in constrain(given, "--method", "equal")[1]
    copied = pd.concat([given, given[:1].assign(model="N", family="G")])
    assert "N r1i1p1f1 = M0 r1i1p1f1" in constrain(copied, "--method", "equal")[1]


def test_an_exact_relationship_gives_its_value(constrain):
    table, _ = constrain(runs(12, 1).assign(y=lambda t: 2 * t.x + 1), observed="x=0.3")
    assert list(table.p95[["ols", "calibrated"]]) == pytest.approx([1.6, 1.6], abs=0.01)


def test_far_outside_the_ensemble_the_range_widens_and_keeps_its_bound(constrain):
    near, _ = constrain(runs(), "--method", "calibrated")
    far, notes = constrain(runs(), "--method", "calibrated", observed="x=-20:0.1")
    assert (far.p95 - far.p05)["calibrated"] > 2 * (near.p95 - near.p05)["calibrated"]
    assert "outside the ensemble" in notes
    assert far.p05.min() < 0
    assert constrain(runs(), "--lower", "0", observed="x=-20:0.1")[0].p05.min() == 0


@pytest.mark.parametrize(
    ("table", "options", "observed", "message"),
    [
        (runs(2), [], "x=0:1", "needs at least 3"),
        (runs(MOST_MODELS + 1, 1), [], "x=0:1", "limit for one analysis"),
        (runs(10, MOST_RUNS // 10 + 1), [], "x=0:1", "limit for one analysis"),
        (runs(10, MOST_RUNS // 4), [], "x=0:1", "12,501 rows"),
        (runs().assign(x=1), [], "x=0:1", "same in every model"),
        (runs().drop(columns="member"), [], "x=0:1", "rows 2 and 3 are both M0"),
        (runs(), [], "Y=3:1", "the target 'y' itself"),
        (runs(), [], "z=3:1", "no column 'z'"),
        (runs(), [], "x=1,234:1", "should read COL=VALUE:SD"),
        (runs(), [], "x=1:-1", "cannot be negative"),
        (runs(), [], "x=1e25:1", "in the models' units"),
        (runs(), ["--lower", "3"], "x=0:1", "beyond its lower bound 3"),
        (runs(), ["--lower", "0", "--upper", "-1"], "x=0:1", "bound"),
        (runs(), ["--method", "kalmann"], "x=0:1", "Did you mean 'kalman'"),
    ],
)
def test_refusals_name_the_cause(constrain, table, options, observed, message):
    assert message in constrain(table, *options, observed=observed, status=1)


def test_members_joined_to_the_names_change_nothing(constrain):
    table = runs()
    joined = table.assign(model=table.model + "_" + table.member).drop(columns="member")
    pd.testing.assert_frame_equal(constrain(joined)[0], constrain(table)[0])


def test_a_fill_mark_is_named_and_counts_as_an_empty_cell(constrain):
    table = runs(members=1)
    marked, notes = constrain(table.assign(y=table.y.mask(table.index == 2, -99.9)))
    pd.testing.assert_frame_equal(marked, constrain(table.drop(index=2))[0])
    assert "row 4, column 'y': '-99.9'" in notes
