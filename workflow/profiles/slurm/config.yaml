# climweigh run STUDY --profile slurm
# Memory, time and threads are declared in the rules. To add your site's partition or account, copy
# this folder and uncomment the last lines.
executor: slurm
jobs: 100
cores: 2 # the most that one job asks for, however many of its rules could run side by side
latency-wait: 60
retries: 1 # a job that is tried again gets twice the memory and time
slurm-status-command: squeue # sacct needs an accounting database
slurm-no-account: true
# default-resources:
#   slurm_partition: compute
#   slurm_account: my-project # and remove slurm-no-account
