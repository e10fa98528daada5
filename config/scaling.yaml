# How error, kernel concentration and the shots needed grow with the number of qubits.
name: scaling
replicates: 3
train_sizes: [32, 128]
shots: [exact, 1024]
trials: 8

datasets:
  manifold: {kind: hidden_manifold, features: [2, 4, 6, 8, 10, 12, 14], test_rows: 500}

models:
  iqp: {kind: fidelity_kernel, encoding: iqp}
  iqp_unscaled: {kind: fidelity_kernel, encoding: iqp, scale: 1}  # its bandwidth is not tuned
  iqp_product: {kind: fidelity_kernel, encoding: iqp, entangle: false}
  projected: {kind: projected_kernel, encoding: iqp}
  logistic: {kind: logistic}
  rbf_svm: {kind: rbf_svm}
