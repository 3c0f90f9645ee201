rule plot:
    """Draw an analysis's figures."""
    input:
        job=f"{WORK}/jobs/plot/{{job}}.json",
        needs=upstream(plan, "plot"),
    output:
        result=directory(f"{WORK}/plot/{{job}}"),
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


rule tabulate:
    """Write the result tables and the provenance."""
    input:
        job=f"{WORK}/jobs/tabulate/all.json",
        needs=upstream(plan, "tabulate"),
    output:
        result=directory(f"{WORK}/tabulate/all"),
        tables=[f"{RESULTS}/{table}.csv" for table in plan.tables],
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/tabulate/all.log",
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
    output:
        result=directory(f"{WORK}/report/all"),
        page=f"{RESULTS}/report.html",
        figures=directory(f"{RESULTS}/figures"),
    log:
        f"{RESULTS}/logs/report/all.log",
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
