rule plot:
    """Draw an analysis's figures."""
    input:
        job=f"{WORK}/jobs/plot/{{job}}.json",
        needs=upstream(plan, "plot"),
    output:
        stamp=f"{WORK}/plot/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/plot/{{job}}.log",
    group:
        "analysis"
    conda:
        "../envs/climweigh.yaml"
    threads: 2 if len(plan.study.variants) == 1 else 1  # several analyses fill the cores anyway
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(10),
    params:
        python=PYTHON,
    shell:
        STEP


rule set_aside:
    """Before the tables or the report are written again, move what is in their place.

    The output is deleted at every start, so this runs whenever `tabulate` or `report` does. The job
    file is not an input, because a change to it is no reason to run.
    """
    output:
        f"{RESULTS}/{CLEARED}/{{job}}",
    log:
        f"{RESULTS}/logs/set_aside/{{job}}.log",
    priority: 2
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    params:
        python=PYTHON,
        job=lambda wildcards: plan.jobs[wildcards.job, "all"].file,
    shell:
        "{params.python:q} -P -m climweigh.steps.set_aside {params.job:q} 2> >(tee {log:q} >&2)"
        " && touch {output:q}"


rule tabulate:
    """Write the result tables and the provenance."""
    input:
        job=f"{WORK}/jobs/tabulate/all.json",
        needs=upstream(plan, "tabulate"),
        cleared=f"{RESULTS}/{CLEARED}/tabulate",
    output:
        stamp=f"{WORK}/tabulate/all/{STAMP}",
        tables=[f"{RESULTS}/{table}.csv" for table in plan.tables],
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/tabulate/all.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(500),
        runtime=per_attempt(5),
    params:
        python=PYTHON,
    shell:
        STEP


rule report:
    """Collect the figures and write the report."""
    input:
        job=f"{WORK}/jobs/report/all.json",
        needs=upstream(plan, "report"),
        cleared=f"{RESULTS}/{CLEARED}/report",
    output:
        stamp=f"{WORK}/report/all/{STAMP}",
        page=f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/report/all.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(500),
        runtime=per_attempt(5),
    params:
        python=PYTHON,
    shell:
        STEP
