# Only for `--software-deployment-method conda`. Jobs run with the interpreter that started
# Snakemake, where climweigh is installed; this environment adds nothing to it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
