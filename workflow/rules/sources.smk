rule fetch:
    """Download the published files that the study needs."""
    input:
        job=f"{WORK}/jobs/fetch/all.json",
    output:
        result=directory(f"{WORK}/fetch/all"),
    log:
        f"{RESULTS}/logs/fetch/all.log",
    conda:
        "../envs/climweigh.yaml"
    params:
        python=PYTHON,
    shell:
        STEP


rule reduce:
    """Read a data set, and reduce its runs to series."""
    input:
        job=f"{WORK}/jobs/reduce/{{job}}.json",
        needs=upstream(plan, "reduce"),
        downloads=ancient(f"{WORK}/fetch/all"),  # pinned by checksum, so only the order matters
    output:
        result=directory(f"{WORK}/reduce/{{job}}"),
    log:
        f"{RESULTS}/logs/reduce/{{job}}.log",
    conda:
        "../envs/climweigh.yaml"
    params:
        python=PYTHON,
    shell:
        STEP
