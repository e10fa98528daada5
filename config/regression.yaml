# A numeric label. The error is the mean squared error over the label's variance.
name: regression
replicates: 4
train_sizes: [16, 48, 144]
shots: [exact, 1024]
trials: 8

datasets:
  series: {kind: fourier_series, features: 2, test_rows: 400}
  diabetes: {kind: diabetes, features: 4}

models:
  fidelity_ridge: {kind: fidelity_kernel, encoding: reuploading}
  projected_svr: {kind: projected_kernel, encoding: angle, method: svm}
  variational: {kind: variational, shots: [exact]}
  fourier_features: {kind: fourier_features, encoding: reuploading}
  ridge: {kind: logistic}
  svr: {kind: rbf_svm}
