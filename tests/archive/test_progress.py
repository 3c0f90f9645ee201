"""A long read shows its progress on a terminal, and nowhere else."""

import sys

import numpy as np
import pytest

import climweigh as cw
from climweigh.cli import main
from climweigh.sources.archive import netcdf, progress

STUDY = """
ensembles: {cmip: {archive: archive}}
diagnostics: {warmth: {statistic: mean, period: [2000, 2001]}}
analyses: {main: {ensemble: cmip, target: warmth}}
"""


@pytest.fixture
def slow(monkeypatch):
    """Every read is long, and takes one step at a time."""
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(progress, "PAUSE", 0)
    monkeypatch.setattr(netcdf, "BLOCK", 1)


def on_terminal(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)


def left_on_screen(text):
    """What a terminal shows, where a carriage return starts to overwrite the line."""
    line = ""
    for part in text.split("\r"):
        line = part + line[len(part) :]
    return line.strip()


def test_series_counts_files_and_steps_and_erases_its_line(write, series, slow, monkeypatch):
    files = write("a.nc"), write("b.nc", start=(2001, 1))
    values, notes = series(*files)
    assert "Reading" not in notes
    on_terminal(monkeypatch)
    same, shown = series(*files)
    assert same == values
    for text in ("1 of 2, header of a.nc", "1 of 2, 25% of a.nc", "2 of 2, 100% of b.nc"):
        assert f"\rReading file {text}" in shown
    assert left_on_screen(shown) == notes.strip()


def test_a_short_read_shows_nothing(write, series, monkeypatch):
    monkeypatch.setattr(progress, "monotonic", lambda: 0.0)
    on_terminal(monkeypatch)
    assert "Reading" not in series(write("a.nc"))[1]


def test_a_refusal_starts_on_a_clean_line(write, refusal, slow, monkeypatch):
    path = write("a.nc", lambda t, lat, lon: np.where(lat > 0, 288, 412.5))
    message = refusal(path)
    on_terminal(monkeypatch)
    shown = refusal(path)
    assert "Reading" in shown
    assert left_on_screen(shown) == message.strip()


@pytest.mark.parametrize("way", ["check", "diagnose", "library"])
def test_an_archive_counts_its_models(way, cmip, tmp_path, slow, monkeypatch, capsys):
    for model in "AB":
        cmip(model, (2000, 2001))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text(STUDY)
    on_terminal(monkeypatch)
    if way == "library":
        cw.diagnose(cw.source(archive="archive"), statistic="mean", period=(2000, 2001))
    else:
        assert main([way, "study.yaml"]) == 0, capsys.readouterr().err
    shown = capsys.readouterr().err
    assert "\rReading model 1 of 2, A" in shown
    assert "\rReading model 2 of 2, 100% of tas_Amon_B" in shown
    assert "Reading" not in left_on_screen(shown)
