# Housekeeping, before the science starts. `climweigh.steps.workflow` explains how these rules make
# Snakemake run the outdated jobs and no others, whatever the dates of the files.


rule set_aside:
    """Before a rule writes outside `work/`, move whatever is in the place of its files.

    The rule's job deletes this output when it ends, so that this runs whenever that job does.
    """
    input:
        job=lambda wildcards: plan.job_file(f"{wildcards.step}/all"),
    output:
        cleared=f"{RESULTS}/.climweigh/cleared/{{step}}",
    log:
        f"{RESULTS}/logs/set_aside/{{step}}.log",
    priority: 2
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps.prepare set_aside {input.job:q}"
        " 2> >(tee {log:q} >&2) && touch {output.cleared:q}"


# A module's `prefix` moves the results, and a rule's output shows where to.
plan.look_at(Path(rules.set_aside.output.cleared).parents[2])


onstart:
    plan.claim()


rule notice_changes:
    """Start the outdated jobs. Both files are temporary, and the output is always the older."""
    input:
        plan=plan.file,
    output:
        changed=touch(plan.changed),
    localrule: True


rule prepare:
    """Write the settings of the jobs that are out of date."""
    input:
        plan=plan.file,
        changed=rules.notice_changes.output.changed,
    output:
        jobs=plan.outdated,
        owner=plan.owner_file,
    log:
        f"{RESULTS}/logs/prepare.log",
    localrule: True
    conda:
        "../envs/climweigh.yaml"
    params:
        python=python,
    shell:
        "{params.python:q} -P -m climweigh.steps.prepare prepare {input.plan:q} {input.changed:q}"
        " 2> >(tee {log:q} >&2)"
