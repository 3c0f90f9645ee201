"""What reruns does not depend on the dates of files, or on Snakemake's own records."""

import os
import random
import shutil
import time

import pytest

from climweigh.study.shipped import ROOT

pytestmark = pytest.mark.integration

HOURS = 3600
DATES = {
    "ahead": lambda rng: time.time() + 9 * HOURS,
    "behind": lambda rng: time.time() - 9 * HOURS,
    "all zero": lambda rng: 0,
    "scrambled": lambda rng: time.time() + rng.uniform(-12, 12) * HOURS,
}
RULES = ["weight_models", "fit_constraints", "cross_validate", "plot"]
CHANGED = {f"{rule}/shared-1" for rule in RULES}


def set_dates(project, kind):
    rng = random.Random(0)
    for path in sorted(project.folder.rglob("*")):
        date = DATES[kind](rng)
        os.utime(path, (date, date))


def observe(project, study, value):
    content = study()
    content["analyses"]["first"]["observed"]["x"]["value"] = value
    project.write(content)


def median(project):
    return project.table("estimates").query("analysis == 'first' and method == 'ols'").p50.item()


@pytest.mark.parametrize("dates", DATES)
def test_only_a_change_reruns_whatever_the_dates(copy, study, planned, dates):
    shutil.rmtree(copy.folder / ".snakemake")
    set_dates(copy, dates)
    assert "Nothing to be done" in copy.climweigh("run", "study.yaml").stderr
    observe(copy, study, 3.0)
    set_dates(copy, dates)
    assert planned(copy) == CHANGED


@pytest.mark.parametrize("dates", ["ahead", "all zero"])
def test_one_table_asked_of_plain_snakemake_is_brought_up_to_date(
    copy, study, snakemake, fitted, dates
):
    """Snakemake looks only at the files that are asked for, and not at the stamps beside them."""
    shutil.rmtree(copy.folder / ".snakemake")
    (copy.folder / "results/study/work/tabulate/all.json").unlink()
    observe(copy, study, 3.0)
    set_dates(copy, dates)
    workflow = ["-s", ROOT / "workflow" / "Snakefile", "--configfile", "study.yaml"]
    snakemake(copy, "results/study/estimates.csv", *workflow)
    assert median(copy) == pytest.approx(fitted(3.0), abs=0.01)


def everything(folder):
    return {path: path.stat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


def test_a_dry_run_writes_nothing(copy, study, planned):
    observe(copy, study, 3.0)
    before = everything(copy.folder / "results")
    assert planned(copy) == CHANGED
    assert everything(copy.folder / "results") == before
    shutil.rmtree(copy.folder / "results")
    assert planned(copy) > CHANGED
    assert {path.name for path in copy.folder.iterdir()} == {".snakemake", "runs.csv", "study.yaml"}


def test_older_results_put_back_are_not_taken_for_the_newer(copy, study, planned, finished, fitted):
    observe(copy, study, 3.0)
    copy.climweigh("run", "study.yaml")
    assert median(copy) == pytest.approx(fitted(3.0), abs=0.01)
    shutil.rmtree(copy.folder / "results")
    shutil.copytree(finished.folder / "results", copy.folder / "results")
    assert planned(copy) == CHANGED


def test_an_edit_that_was_partly_run_and_then_undone(copy, study, pending, finished, tables):
    observe(copy, study, 3.0)
    copy.climweigh("run", "study.yaml", "constraints")
    copy.write(study())
    set_dates(copy, "scrambled")
    assert pending(copy) == {"fit_constraints/first", "plot/first"}
    copy.climweigh("run", "study.yaml")
    assert tables(copy) == tables(finished)


def test_a_result_that_was_lost_or_damaged_is_made_again(copy, planned):
    trials = copy.folder / "results/study/work/cross_validate/first/product.npz"
    trials.write_bytes(trials.read_bytes()[::-1])
    next(copy.folder.glob("results/study/work/plot/second/*.png")).unlink()
    assert planned(copy) == {"cross_validate/shared-1", "plot/shared-1", "plot/shared-2"}


def test_a_forced_rule_is_followed_by_those_that_need_it(copy, planned):
    expected = {f"{rule}/shared-{n}" for rule in ("cross_validate", "plot") for n in (1, 2)}
    assert planned(copy, "--forcerun", "cross_validate") == expected


def test_a_forced_job_computes_again(copy):
    product = copy.folder / "results/study/work/fit_constraints/first/product.npz"
    before = product.stat().st_ctime_ns
    copy.climweigh("run", "study.yaml", "constraints", "--forcerun", "fit_constraints")
    assert product.stat().st_ctime_ns != before
