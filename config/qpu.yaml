# The smallest meaningful hardware study: one kernel on a QPU, beside its simulation and two
# classical models. It spends real money, so it does not run until you set max_spend_usd.
# `qmlbench plan qpu` shows the price, and docs/qpu.md the rest.
name: qpu
replicates: 2
train_sizes: [6, 12]
shots: [100]
trials: 6
pricing: {device: rigetti_cepheus}

backends:
  qpu:
    kind: braket_aws
    device: arn:aws:braket:us-west-1::device/qpu/rigetti/Cepheus-1-108Q
    store: ../data/qpu  # in a copy of this file, remove this line to keep results beside it
    # max_spend_usd: 120

datasets:
  breast_cancer: {kind: breast_cancer, features: 2, validation_rows: 20, test_rows: 40}

models:
  # With the scale fixed, tuning reuses one matrix and buys nothing.
  on_qpu: {kind: fidelity_kernel, encoding: {kind: iqp, repeats: 1}, scale: 0.5, backend: qpu}
  simulated: {kind: fidelity_kernel, encoding: {kind: iqp, repeats: 1}, scale: 0.5}
  logistic: {kind: logistic}
  rbf_svm: {kind: rbf_svm}
