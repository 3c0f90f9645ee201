rule diagnose:
    """Compute an analysis's diagnostics from the series."""
    input:
        job=f"{WORK}/jobs/diagnose/{{job}}.json",
        needs=upstream(plan, "diagnose"),
    output:
        result=directory(f"{WORK}/diagnose/{{job}}"),
    log:
        f"{RESULTS}/logs/diagnose/{{job}}.log",
    conda:
        "../envs/climweigh.yaml"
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
        result=directory(f"{WORK}/estimate/{{job}}"),
    log:
        f"{RESULTS}/logs/estimate/{{job}}.log",
    conda:
        "../envs/climweigh.yaml"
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
        result=directory(f"{WORK}/cross_validate/{{job}}"),
    log:
        f"{RESULTS}/logs/cross_validate/{{job}}.log",
    conda:
        "../envs/climweigh.yaml"
    params:
        python=PYTHON,
    shell:
        STEP
