rule diagnose:
    """Compute an analysis's diagnostics from the series."""
    input:
        job=f"{WORK}/jobs/diagnose/{{job}}.json",
        needs=upstream(plan, "diagnose"),
    output:
        stamp=f"{WORK}/diagnose/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/diagnose/{{job}}.log",
    group:
        "analysis"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(15),
    params:
        python=PYTHON,
    shell:
        STEP


rule estimate:
    """Weight the models, fit the constraints or estimate the sensitivity."""
    input:
        job=f"{WORK}/jobs/estimate/{{job}}.json",
        needs=upstream(plan, "estimate"),
    output:
        stamp=f"{WORK}/estimate/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/estimate/{{job}}.log",
    group:
        "analysis"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(15),
    params:
        python=PYTHON,
    shell:
        STEP


rule cross_validate:
    """Put every method through the perfect-model test."""
    input:
        job=f"{WORK}/jobs/cross_validate/{{job}}.json",
        needs=upstream(plan, "cross_validate"),
    output:
        stamp=f"{WORK}/cross_validate/{{job}}/{STAMP}",
    log:
        f"{RESULTS}/logs/cross_validate/{{job}}.log",
    group:
        "analysis"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(15),
    params:
        python=PYTHON,
    shell:
        STEP
