# How the Snakemake workflow catalogue describes running this workflow.
usage:
  mandatory-flags:
    desc: >-
      Install climweigh in the environment that runs Snakemake, with `pip install .` in a clone.
      Then name your study file. Without one, the demo runs.
    flags: --configfile study.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
