# Positive and negative controls. Read the verdicts in `labels`: see docs/models.md.
name: controls
replicates: 8
train_sizes: [8, 16, 32, 64, 128]
shots: [1024]
trials: 6
targets: [0.25]

datasets:
  ad_hoc: {kind: ad_hoc, features: 3}
  engineered: {kind: engineered}
  discrete_log: {kind: discrete_log}
  discrete_log_known: {kind: discrete_log}  # the same rows, where the solver competes
  shuffled: {kind: ad_hoc, features: 3, shuffle_labels: true}

models:
  zz_kernel: {kind: fidelity_kernel, encoding: zz, datasets: [ad_hoc, engineered, shuffled]}
  log_kernel:
    kind: fidelity_kernel
    encoding: discrete_log
    datasets: [discrete_log, discrete_log_known]
  logistic: {kind: logistic}
  knn: {kind: knn}
  rbf_svm: {kind: rbf_svm}
  solver: {kind: discrete_log_solver, datasets: [discrete_log_known]}
