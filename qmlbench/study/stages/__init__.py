"""The entry point of each stage: `run(plan, job, threads)`, which writes `job.output`."""
