# Targets that stop after a stage: `snakemake -c2 weights`, or `climweigh run STUDY weights`.


rule series:
    input:
        expand(rules.reduce.output.series, batch=plan.batches("reduce")),


rule diagnostics:
    input:
        rules.export_diagnostics.output,


rule weights:
    input:
        expand(rules.weight_models.output.weights, batch=plan.batches("weight_models")),


rule constraints:
    input:
        expand(rules.fit_constraints.output.constraints, batch=plan.batches("fit_constraints")),


rule skill:
    input:
        expand(rules.cross_validate.output.skill, batch=plan.batches("cross_validate")),


rule sensitivities:
    input:
        expand(
            rules.estimate_sensitivity.output.sensitivities,
            batch=plan.batches("estimate_sensitivity"),
        ),


rule tables:
    input:
        rules.tabulate.output,


rule figures:
    input:
        rules.report.output,


# What `all` asks for. The names of the figures are not known until they are drawn, so they are no
# rule's outputs, and `snakemake --report` finds them in their folder.
CAPTIONS = plan.captions()
FIGURES = report(
    f"{RESULTS}/figures",
    patterns=["{figure}.png"],
    caption=str(ROOT / "workflow" / "report" / "figure.rst"),
    category="Figures",
    labels={"figure": "{figure}"},
)
RESULT_FILES = [*rules.report.output, *plan.owner_file, *([FIGURES] if CAPTIONS else [])]
