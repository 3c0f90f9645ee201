# Reads the study and defines its rules.
#
# A job's output is the stamp in its folder, and never the folder: Snakemake deletes an output
# before the job runs, with whatever the user keeps in it.

import sys
from pathlib import Path

from climweigh.steps.folder import STAMP
from climweigh.steps.workflow import CLEARED, per_attempt, plan_workflow, upstream

plan = plan_workflow(config, workflow)
RESULTS = f"results/{plan.study.name}"
WORK = f"{RESULTS}/work"
RESULT_FILES = [f"{RESULTS}/{name}" for name in (*plan.published, f"work/report/all/{STAMP}")]
PYTHON = Path(sys.executable)  # Snakemake ignores a Path, so moving the environment reruns nothing
STEP = (
    '{params.python:q} -P -m climweigh.steps {input.job:q} "$(dirname {output.stamp:q})" 2> {log:q}'
)


wildcard_constraints:
    job=r"[^/]+",


include: "sources.smk"
include: "analyses.smk"
include: "results.smk"
