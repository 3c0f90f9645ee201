# From published, synthetic and your own files to diagnostics.


rule fetch:
    """Download the published files that the study needs.

    `diagnose` does not take this as an input, or one more file would rerun every analysis. A job
    that finds a file missing waits for the download, and checks the file itself.
    """
    input:
        job=plan.settings("fetch"),
    output:
        downloads=f"{WORK}/fetch/all.json",
    log:
        f"{RESULTS}/logs/fetch/all.log",
    priority: 1
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps fetch {input.job:q}"
        " {output.downloads:q} 2> {log:q}"


rule synthesize:
    """Write a synthetic archive of netCDF files."""
    input:
        job=plan.settings("synthesize"),
    output:
        archive=f"{WORK}/synthesize/{{archive}}.json",
    log:
        f"{RESULTS}/logs/synthesize/{{archive}}.log",
    priority: 1  # or it would wait for two free cores while other archives are read
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    threads: 2
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(60),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps synthesize {input.job:q}"
        " {output.archive:q} 2> {log:q}"


rule reduce:
    """Read the netCDF files of a batch of models, and reduce their runs to series."""
    input:
        job=plan.settings("reduce"),
        archive=plan.needs("reduce", rules.synthesize.output.archive),
    output:
        series=f"{WORK}/reduce/{{batch}}.json",
    log:
        f"{RESULTS}/logs/reduce/{{batch}}.log",
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(1000),
        runtime=per_attempt(60),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps reduce {input.job:q}"
        " {input.archive:q} {output.series:q} 2> {log:q}"


rule diagnose:
    """Compute diagnostics from the series. Tables and collections are read here, each once."""
    input:
        job=plan.settings("diagnose"),
        series=plan.needs("diagnose", rules.reduce.output.series),
    output:
        diagnostics=f"{WORK}/diagnose/{{batch}}.json",
    log:
        f"{RESULTS}/logs/diagnose/{{batch}}.log",
    conda:
        "../envs/climweigh.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(30),
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps diagnose {input.job:q}"
        " {input.series:q} {output.diagnostics:q} 2> {log:q}"


rule export_diagnostics:
    """Write each diagnostic to `diagnostics/DATASET/NAME.nc`."""
    input:
        job=plan.settings("export_diagnostics"),
        diagnostics=plan.needs("export_diagnostics", rules.diagnose.output.diagnostics),
        cleared=f"{RESULTS}/.climweigh/cleared/export_diagnostics",
    output:
        listing=f"{WORK}/export_diagnostics/all.json",
        files=plan.published("export_diagnostics", ".nc"),
    log:
        f"{RESULTS}/logs/export_diagnostics/all.log",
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
        "{params.python:q} -P -m climweigh.steps export_diagnostics {input.job:q}"
        " {input.diagnostics:q} {output.listing:q} 2> {log:q}"
