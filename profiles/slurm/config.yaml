# qmlbench run study.yaml --profile slurm [--default-resources slurm_account=... slurm_partition=...]
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
# A job that runs out of time or memory gets more of both, and resumes from its finished pieces.
retries: 2
