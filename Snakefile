# climweigh: `snakemake -c2 [--configfile STUDY.yaml]`. Without a study it runs the demo.

import sys
from pathlib import Path

from climweigh.steps.workflow import (
    on_error,
    on_start,
    on_success,
    per_attempt,
    plan_workflow,
    upstream,
)

plan = plan_workflow(config, workflow.configfiles, write=workflow.is_main_process)
RESULTS = str(plan.results)
WORK = f"{RESULTS}/work"
PYTHON = Path(sys.executable)  # Snakemake ignores a Path, so moving the environment reruns nothing
STEP = "{params.python:q} -P -m climweigh.steps {input.job:q} {output.result:q} 2> {log:q}"


localrules:
    fetch,
    synthesize,
    tabulate,
    report,


wildcard_constraints:
    job=r"[^/]+",


rule all:
    default_target: True
    input:
        f"{RESULTS}/report.html",
        f"{RESULTS}/figures",
        f"{RESULTS}/provenance.json",
        [f"{RESULTS}/{table}.csv" for table in plan.tables],
        [job.output for job in plan.jobs.values()],


include: "workflow/rules/sources.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/results.smk"


onstart:
    on_start(plan, [path for job in workflow.dag.needrun_jobs() for path in job.output])


onsuccess:
    on_success(plan)


onerror:
    on_error(plan)
