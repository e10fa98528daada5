# The default study: quantum kernels and a variational classifier against tuned classical models.
name: default
seed: 0
replicates: 5
train_sizes: [16, 32, 64, 128]
shots: [exact, 128, 1024]
trials: 8
targets: [0.1, 0.05, 0.2]  # errors at which costs are compared; the first is the headline
predictions: 1000
pricing: {device: iqm_garnet}

datasets:
  breast_cancer: {kind: file, path: ../data/breast_cancer.csv, label: diagnosis, features: 4}
  two_curves: {kind: two_curves, features: 4}
  ad_hoc: {kind: ad_hoc, features: 2}  # a control, built to favour the ZZ kernel

models:
  zz_kernel: {kind: fidelity_kernel, encoding: zz}
  iqp_swap: {kind: swap_kernel, encoding: iqp}
  projected: {kind: projected_kernel, encoding: heisenberg}
  variational: {kind: variational, steps: 60, batch_size: 16, shots: [exact]}
  angle_on_aer:
    kind: fidelity_kernel
    encoding: angle
    backend: aer
    datasets: [breast_cancer]
    train_sizes: [16, 32]
    shots: [1024]
  angle_on_braket:
    kind: fidelity_kernel
    encoding: angle
    backend: braket_local
    datasets: [breast_cancer]
    train_sizes: [16, 32]
    shots: [1024]

  logistic: {kind: logistic}
  knn: {kind: knn}
  rbf_svm: {kind: rbf_svm}
  mlp: {kind: mlp}
