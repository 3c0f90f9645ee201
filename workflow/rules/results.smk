# From the products of the analyses to tables, figures and the report.


rule tabulate:
    """Write the result tables, the series and maps, and the provenance."""
    input:
        job=plan.settings("tabulate"),
        weights=plan.needs("tabulate", rules.weight_models.output.weights),
        constraints=plan.needs("tabulate", rules.fit_constraints.output.constraints),
        skill=plan.needs("tabulate", rules.cross_validate.output.skill),
        sensitivities=plan.needs("tabulate", rules.estimate_sensitivity.output.sensitivities),
        downloads=plan.needs("tabulate", rules.fetch.output.downloads),
        series=plan.needs("tabulate", rules.reduce.output.series),
        cleared=f"{RESULTS}/.climweigh/cleared/tabulate",
    output:
        listing=f"{WORK}/tabulate/all.json",
        tables=[
            report(table, caption=f"../report/{Path(table).stem}.rst", category="Tables")
            for table in plan.published("tabulate", ".csv")
        ],
        fields=plan.published("tabulate", ".nc"),
        provenance=report(
            f"{RESULTS}/provenance.json", caption="../report/provenance.rst", category="Provenance"
        ),
    log:
        f"{RESULTS}/logs/tabulate/all.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(5),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps tabulate {input.job:q}"
        " {input.weights:q} {input.constraints:q} {input.skill:q} {input.sensitivities:q}"
        " {input.downloads:q} {input.series:q} {output.listing:q} 2> {log:q}"


rule plot:
    """Draw the figures of a batch of analyses, or the overview of them all."""
    input:
        job=plan.settings("plot"),
        weights=plan.needs("plot", rules.weight_models.output.weights),
        constraints=plan.needs("plot", rules.fit_constraints.output.constraints),
        skill=plan.needs("plot", rules.cross_validate.output.skill),
        sensitivities=plan.needs("plot", rules.estimate_sensitivity.output.sensitivities),
    output:
        figures=f"{WORK}/plot/{{batch}}.json",
    log:
        f"{RESULTS}/logs/plot/{{batch}}.log",
    priority: 1  # as for `cross_validate`
    group:
        "analyses-{batch}"
    conda:
        "../envs/climweigh.yaml"
    threads: 2 if len(plan.study.variants) == 1 else 1  # several analyses fill the cores anyway
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(20),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps plot {input.job:q}"
        " {input.weights:q} {input.constraints:q} {input.skill:q} {input.sensitivities:q}"
        " {output.figures:q} 2> {log:q}"


rule report:
    """Collect the figures in `figures/`, and write the report."""
    input:
        job=plan.settings("report"),
        weights=plan.needs("report", rules.weight_models.output.weights),
        constraints=plan.needs("report", rules.fit_constraints.output.constraints),
        skill=plan.needs("report", rules.cross_validate.output.skill),
        sensitivities=plan.needs("report", rules.estimate_sensitivity.output.sensitivities),
        figures=plan.needs("report", rules.plot.output.figures),
        tables=plan.needs("report", rules.tabulate.output.listing),
        diagnostics=plan.needs("report", rules.export_diagnostics.output.listing),
        cleared=f"{RESULTS}/.climweigh/cleared/report",
    output:
        listing=f"{WORK}/report/all.json",
        page=f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/report/all.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(5),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps report {input.job:q}"
        " {input.weights:q} {input.constraints:q} {input.skill:q} {input.sensitivities:q}"
        " {input.figures:q} {input.tables:q} {input.diagnostics:q} {output.listing:q} 2> {log:q}"
