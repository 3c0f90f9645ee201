"""The workflow as a module of the user's own."""

import re
import shutil

import pytest

from climweigh.study.shipped import ROOT

pytestmark = pytest.mark.integration

MODULE = """
module {name}:
    snakefile: "{snakefile}"
    config: {config}
    {more}

use rule * from {name} as {name}_*
"""
FIRST = """
rule mine:
    input: "{table}"
    output: "count.txt"
    shell: "wc -l < {{input}} > {{output}}"
"""


def module(name="climweigh", config=None, more="", snakefile="Snakefile"):
    config = config or {"study": "study.yaml"}
    return MODULE.format(name=name, snakefile=ROOT / snakefile, config=config, more=more)


def write(project, *parts):
    (project.folder / "Snakefile").write_text("".join(parts))


@pytest.mark.parametrize("snakefile", ["Snakefile", "workflow/Snakefile"])
def test_the_users_first_rule_stays_the_default_and_small_rules_stay_local(
    copy, snakemake, snakefile
):
    shutil.rmtree(copy.folder / "results")
    show = "print('local:', *workflow._localrules)\n"
    write(
        copy, FIRST.format(table="results/study/estimates.csv"), module(snakefile=snakefile), show
    )
    said = snakemake(copy, "-n")
    assert "output: count.txt" in said
    assert "climweigh_report:" not in said
    local = re.search("local: (.*)", said)[1].replace("climweigh_", "").split()
    assert set(local) == {
        *("notice_changes", "prepare", "set_aside"),
        *("fetch", "synthesize", "export_diagnostics", "tabulate", "report"),
    }


def test_a_prefix_moves_the_results_and_files_that_were_there_first_are_kept(
    copy, snakemake, finished, tables, study
):
    shutil.rmtree(copy.folder / "results")
    results = copy.folder / "arctic/results/study"
    results.mkdir(parents=True)
    (results / "weights.csv").write_text("mine")
    table = "arctic/results/study/estimates.csv"
    write(copy, FIRST.format(table=table), module(more='prefix: "arctic"'))
    snakemake(copy)
    assert (copy.folder / table).read_bytes() == tables(finished)["estimates"]
    assert (results / "kept/weights.csv").read_text() == "mine"
    assert not (copy.folder / "results").exists()
    assert "Nothing to be done" in snakemake(copy)
    shutil.rmtree(copy.folder / ".snakemake")
    copy.write(study() | {"title": "Another"})
    assert "rule mine:" in snakemake(copy, "-n")


def test_a_refusal_reaches_the_terminal_and_leaves_no_old_table_looking_new(copy, snakemake, study):
    few = study()
    few["ensembles"]["runs"]["models"] = ["M0", "M1"]
    copy.write(few)
    write(copy, FIRST.format(table="results/study/estimates.csv"), module())
    assert "has 2 usable model(s), and a constraint needs at least 3" in snakemake(copy, status=1)
    assert not (copy.folder / "results/study/estimates.csv").exists()


def test_a_study_written_in_the_snakefile_does_not_overwrite_another(copy, snakemake, study):
    write(copy, module(config=study()))
    assert "results of study.yaml, which Snakefile would" in snakemake(copy, "-n", status=1)
    shutil.rmtree(copy.folder / "results")
    write(copy, module("one", study()), module("two", study() | {"title": "Another"}))
    assert "Two modules would write different studies" in snakemake(copy, "-n", status=1)
