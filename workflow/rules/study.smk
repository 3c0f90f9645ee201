# Reads the study, and defines its rules:
#
#   fetch      ─┐                          ┌─> weight_models ────────┐
#   synthesize ─┼─> reduce ─> diagnose ────┼─> fit_constraints ──────┼─> tabulate, plot ─> report
#   your files ─┘                          ├─> cross_validate ───────┤
#                                          └─> estimate_sensitivity ─┘
#
# A job leaves its products in folders under work/RULE/, and its output is the list of them. No
# folder is an output: Snakemake deletes those before a job runs, with whatever you keep in them.

from pathlib import Path

from climweigh.steps.workflow import Plan, per_attempt, python
from climweigh.study.shipped import ROOT

plan = Plan(config, workflow)
RESULTS = plan.results
WORK = f"{RESULTS}/work"


report: "../report/workflow.rst"


include: "prepare.smk"
include: "sources.smk"
include: "analyses.smk"
include: "results.smk"
include: "targets.smk"
