"""A study's diagnostics without its analyses: the evaluator, `diagnose` and `check`."""

import csv
from collections import Counter

import pytest
import yaml
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.cli import main
from climweigh.diagnostics.of_source import Evaluator
from climweigh.diagnostics.plans import Read
from climweigh.diagnostics.settings import Mean, Trend
from climweigh.sources.archive import netcdf
from climweigh.sources.archive.listing import Listings
from climweigh.sources.archive.reduce import reduce_model
from climweigh.sources.archive.reduced import unread
from climweigh.sources.archive.runs import ModelFiles
from climweigh.steps import codec

PERIOD = (2000, 2009)


@pytest.fixture
def archive(cmip, tmp_path):
    """A warms by 0.1 K a decade, B by 0.2 with mislabelled units, and C ends early."""
    cmip("A", values=lambda t, *_: 287 + 0.01 * (t // 1 - 2000))
    cmip("B", values=lambda t, *_: 288 + 0.02 * (t // 1 - 2000), units="m")
    cmip("C", (2000, 2004))
    return {"archive": str(tmp_path / "archive"), "units": {"*_B_*": "K"}}


@pytest.fixture
def command(archive, tmp_path, capsys):
    """Runs a command on a study of the archive, and gives its status and what it printed."""
    (tmp_path / "record.csv").write_text(
        "year,tas\n" + "".join(f"{2000 + n},{n / 20}\n" for n in range(10)), encoding="utf-8"
    )
    study = {
        "ensembles": {"models": archive},
        "observations": {"record": {"path": "record.csv"}},
        "diagnostics": {
            "trend": {"statistic": "trend", "period": list(PERIOD)},
            "north": {"statistic": "mean", "period": [2000, 2001], "lat": [0, 90]},
            "map": {"statistic": "mean", "period": [2000, 2001], "cells": True},
            "rain": {"statistic": "mean", "period": [2000, 2001], "variable": "pr"},
        },
    }

    def run(name, *options, **changes):
        (tmp_path / "study.yaml").write_text(
            yaml.safe_dump(study | changes, sort_keys=False), encoding="utf-8"
        )
        return main([name, str(tmp_path / "study.yaml"), *options]), *capsys.readouterr()

    return run


def test_diagnose_prints_each_number_of_each_data_set_that_can_give_it(command):
    status, out, notes = command("diagnose", "--csv")
    header, *rows = csv.reader(out.splitlines())
    assert status == 0
    assert header == ["dataset", "diagnostic", "model", "member", "value", "units", "status"]
    assert [(*row[:3], row[4] and round(float(row[4]), 9), *row[5:]) for row in rows] == [
        ("models", "trend", "A", 0.1, "K/decade", "used"),
        ("models", "trend", "B", 0.2, "K/decade", "repaired"),
        ("models", "trend", "C", "", "K/decade", "excluded"),
        ("models", "north", "A", 287.005, "K", "used"),
        ("models", "north", "B", 288.01, "K", "repaired"),
        ("models", "north", "C", 288, "K", "used"),
        ("record", "trend", "record", 0.5, "K/decade", "used"),
    ]
    assert "no data set gives 'rain'" in notes
    assert "excludes C r1i1p1f1: has 5 of 10 years" in notes
    assert "has 5 of 10 years" in command("diagnose")[1]


def test_diagnose_refuses_a_study_without_numbers(command):
    status, out, message = command("diagnose", diagnostics={})
    assert (status, out) == (1, "")
    assert "no number to print" in message


def test_a_study_without_analyses_cannot_be_run(archive):
    with pytest.raises(cw.ClimweighError, match="has no `analyses`, so there is nothing to run"):
        cw.Study({"ensembles": {"models": archive}}).run()


def test_check_lists_the_runs_and_refuses_a_named_model_that_falls_short(command, archive):
    analysis = {
        "ensemble": "models",
        "observations": ["record"],
        "predictors": "trend",
        "target": "north",
    }
    status, out, _ = command("check", analyses={"it": analysis})
    assert status == 0
    assert "1 excluded: has 5 of 10 years for 2000-2009 (ends in 2004)\n    C r1i1p1f1" in out
    assert "models: 1 repaired" in out
    named = {"models": archive | {"models": ["A", "B", "C"]}}
    status, _, message = command("check", analyses={"it": analysis}, ensembles=named)
    assert status == 1
    assert "names C, but it cannot be used" in message


def test_all_series_of_a_model_come_from_one_pass(archive, monkeypatch):
    passes, read_steps = Counter(), netcdf.read_steps
    monkeypatch.setattr(
        netcdf, "read_steps", lambda path, *rest: passes.update([path]) or read_steps(path, *rest)
    )
    source, evaluator = cw.source(**archive), Evaluator()
    diagnostics = (
        Trend(period=PERIOD),
        Mean(period=PERIOD, lat=(0, 90)),
        Mean(period=PERIOD, cells=True, resolution=30),
    )
    reads = [Read("models", source, diagnostic) for diagnostic in diagnostics]
    evaluator.expect(reads)
    assert_allclose(
        [evaluator.diagnose(read).value[0].mean() for read in reads], [0.1, 287.045, 287.045]
    )
    assert list(passes.values()) == [1, 1, 1]


def test_a_kept_series_is_read_again_for_further_years(archive):
    source, evaluator = cw.source(**archive), Evaluator()
    early, late = (
        Read("models", source, Mean(period=(year, year), cells=True, resolution=30))
        for year in PERIOD
    )
    evaluator.expect([early])
    assert_allclose(evaluator.diagnose(early).value[0], 287)
    assert_allclose(evaluator.diagnose(late).value[0], 287.09)


def test_saved_series_give_the_same_diagnostic_without_the_archive(archive, tmp_path):
    read = Read("models", cw.source(**archive), Trend(period=PERIOD))
    expected = Evaluator().diagnose(read)
    (request,) = read.requests()
    chosen = Listings().choose(request)
    models = (ModelFiles(name, files, read.source) for name, files in chosen.files.items())
    runs = [run for model in models for _, run in reduce_model(model, [request])]
    codec.save(tmp_path / "runs.npz", runs)
    (tmp_path / "archive").rename(tmp_path / "gone")

    def saved(request):
        yield from codec.load(tmp_path / "runs.npz")
        yield from unread(chosen.set_aside)

    assert Evaluator(saved).diagnose(read).identical(expected)
    assert expected.repaired.values.astype(bool).tolist() == [False, True, False]


def test_net_radiation_is_the_sum_of_its_three_terms(cmip, diagnosed):
    for model, held in (
        ("A", {"rsdt": 340, "rsut": 100, "rlut": 239}),
        ("B", {"rsdt": 340, "rlut": 239}),
    ):
        for variable, value in held.items():
            cmip(model, (2000, 2001), value, variable=variable)
    net = diagnosed(variable="rtnt", period=(2000, 2001))
    assert net.value[0].item() == pytest.approx(1)
    assert net.attrs["units"] == "W m-2"
    assert "rsut" in net.fault.values[1]
