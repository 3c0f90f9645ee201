rule fetch:
    """Download the published files that the study needs.

    No job takes this as an input, or one more file would rerun them all. A job that finds a file
    missing waits for the download, and checks the file itself.
    """
    input:
        job=f"{WORK}/jobs/fetch/all.json",
    output:
        stamp=f"{WORK}/fetch/all/{STAMP}",
    log:
        f"{RESULTS}/logs/fetch/all.log",
    priority: 1
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    params:
        python=PYTHON,
    shell:
        STEP


rule synthesize:
    """Write a synthetic archive of netCDF files."""
    input:
        job=f"{WORK}/jobs/synthesize/{{job}}.json",
    output:
        stamp=f"{WORK}/synthesize/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/synthesize/{{job}}.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(60),
    params:
        python=PYTHON,
    shell:
        STEP


rule reduce:
    """Read one model's netCDF files, and reduce its runs to series."""
    input:
        job=f"{WORK}/jobs/reduce/{{job}}.json",
        needs=upstream(plan, "reduce"),
    output:
        stamp=f"{WORK}/reduce/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/reduce/{{job}}.log",
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(60),
    params:
        python=PYTHON,
    shell:
        STEP
