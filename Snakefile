# The same workflow as workflow/Snakefile, for those who name or import it by this path.


include: "workflow/rules/study.smk"


rule all:
    input:
        RESULT_FILES,
    params:
        captions=lambda wildcards, input: CAPTIONS,  # as a value, it would load pandas
