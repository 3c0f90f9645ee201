# The science. Each job takes a batch of analyses, and computes those that are out of date.


rule weight_models:
    """Weight the models by their performance and independence, and project with those weights."""
    input:
        job=plan.settings("weight_models"),
        diagnostics=plan.needs("weight_models", rules.diagnose.output.diagnostics),
    output:
        weights=f"{WORK}/weight_models/{{batch}}.json",
    log:
        f"{RESULTS}/logs/weight_models/{{batch}}.log",
    group:
        "analyses-{batch}"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps weight_models {input.job:q}"
        " {input.diagnostics:q} {output.weights:q} 2> {log:q}"


rule fit_constraints:
    """Fit each emergent constraint across the models, and apply it to the observations."""
    input:
        job=plan.settings("fit_constraints"),
        diagnostics=plan.needs("fit_constraints", rules.diagnose.output.diagnostics),
    output:
        constraints=f"{WORK}/fit_constraints/{{batch}}.json",
    log:
        f"{RESULTS}/logs/fit_constraints/{{batch}}.log",
    group:
        "analyses-{batch}"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps fit_constraints {input.job:q}"
        " {input.diagnostics:q} {output.constraints:q} 2> {log:q}"


rule cross_validate:
    """Put every method through the perfect-model test."""
    input:
        job=plan.settings("cross_validate"),
        diagnostics=plan.needs("cross_validate", rules.diagnose.output.diagnostics),
    output:
        skill=f"{WORK}/cross_validate/{{batch}}.json",
    log:
        f"{RESULTS}/logs/cross_validate/{{batch}}.log",
    priority: 1  # it takes long, so it starts first and shorter jobs fill the other cores
    group:
        "analyses-{batch}"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps cross_validate {input.job:q}"
        " {input.diagnostics:q} {output.skill:q} 2> {log:q}"


rule estimate_sensitivity:
    """Estimate climate sensitivity from lines of evidence, or from a simulator."""
    input:
        job=plan.settings("estimate_sensitivity"),
        diagnostics=plan.needs("estimate_sensitivity", rules.diagnose.output.diagnostics),
    output:
        sensitivities=f"{WORK}/estimate_sensitivity/{{batch}}.json",
    log:
        f"{RESULTS}/logs/estimate_sensitivity/{{batch}}.log",
    group:
        "analyses-{batch}"
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps estimate_sensitivity {input.job:q}"
        " {input.diagnostics:q} {output.sensitivities:q} 2> {log:q}"
