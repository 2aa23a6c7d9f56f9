# snakemake --profile profiles/slurm. docs/pipeline.md says what to adapt.
executor: slurm
jobs: 100
cores: 2 # the most that one job asks for
local-cores: 2 # downloads, which run on the login node
retries: 2 # each attempt asks for more memory and time
default-resources: # for the tables and figures; the other rules declare their own
  mem_mb: 1000 * attempt
  runtime: 5 * attempt
latency-wait: 60
group-components:
  gaussian: 8

# This suits a cluster without accounting. Remove it if yours has it.
slurm-status-command: squeue
