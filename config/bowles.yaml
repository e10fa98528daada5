# The models and grids of Bowles, Ahmed and Schuld 2024 (arXiv:2403.07059), on our own generators:
# a 5-fold search of each whole grid on 240 rows, then a refit of the winner.
# The paper scores on 60 test rows; this study keeps the default 1,000.
#
# It ships at the sizes that a laptop finishes in well under an hour. The paper goes on to 20
# features: lengthen the lists below, and ask `qmlbench plan` what that takes.
name: bowles
replicates: 1
train_sizes: [240]
shots: [exact]
trials: grid
folds: 5

datasets:
  linearly_separable: {kind: linearly_separable, features: [2, 4]}
  hidden_manifold: {kind: hidden_manifold, features: [2, 4]}
  two_curves: {kind: two_curves, features: [2, 4]}
  # The paper varies the planes, at 10 features; 4 keeps these as quick as the rest.
  hyperplanes_2: {kind: hyperplanes, features: 4, hyperplanes: 2}
  hyperplanes_4: {kind: hyperplanes, features: 4, hyperplanes: 4}

# `scale: 1` takes the input scale out of the search, as published.
models:
  data_reuploading:
    kind: data_reuploading
    scale: 1
    search:
      learning_rate: &rates [0.001, 0.01, 0.1]
      layers: [1, 5, 10, 15]
      readout: [one, half, all]
  circuit_centric:
    kind: circuit_centric
    search: {learning_rate: *rates, copies: [1, 2, 3], layers: [1, 5, 10]}
  iqp_variational:
    kind: iqp_variational
    scale: 1
    search: {learning_rate: *rates, repeats: [1, 5, 10], layers: [1, 5, 10, 15]}
  dressed:
    kind: dressed
    search: {learning_rate: *rates, layers: [1, 5, 10, 15]}
  tree_tensor:
    kind: tree_tensor
    search: {learning_rate: *rates}
  separable_variational:
    kind: separable_variational
    scale: 1
    search: {learning_rate: *rates, layers: [1, 3, 5, 10]}
  metric_learner:
    kind: metric_learner
    scale: 1
    within: 0  # the published code compares each row with itself within a class, which is constant
    search: {learning_rate: *rates, layers: [1, 3, 4]}
  kitchen_sinks:
    kind: kitchen_sinks
    scale: 1
    search: {width: [full, half], episodes: [10, 100, 500, 2000]}
  iqp_kernel:
    kind: fidelity_kernel
    encoding: iqp
    scale: 1
    search:
      C: &penalties [0.1, 1, 10, 100]
      encoding.repeats: [1, 5, 10]
  projected_kernel:
    kind: projected_kernel
    encoding: heisenberg
    scale: 1
    search:
      C: *penalties
      gamma_factor: [0.1, 1, 10]
      encoding.repeats: [1, 3, 5]
      encoding.time: [0.01, 0.1, 1]
  separable_kernel:
    kind: fidelity_kernel
    encoding: separable
    scale: 1
    search: {C: *penalties, encoding.repeats: [1, 3, 5, 10]}
  svc:
    kind: rbf_svm
    scaling: none
    search: {C: *penalties, gamma: [0.001, 0.01, 0.1, 1]}
  mlp:
    kind: mlp
    scaling: none
    solver: adam
    iterations: 3000
    search:
      learning_rate: *rates
      layers: [[100], [10, 10, 10, 10], [50, 10, 5]]
      alpha: [0.01, 0.001, 0.0001]
