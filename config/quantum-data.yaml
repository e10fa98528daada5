# Learning from copies of a state. Read the verdicts in copies: see docs/quantum-data.md.
name: quantum-data
replicates: 3
shots: [1, 4, 16, 64]  # for the ground states
trials: 6
targets: [0.1]

backends:
  misread: {kind: native, noise: {readout: 0.03}}  # a counter-control

datasets:
  pauli: {kind: hidden_pauli, features: [2, 3, 4, 5, 6, 7, 8]}
  revealed: {kind: hidden_pauli, features: [2, 5, 8], revealed_first: true}  # the other one
  chain: {kind: ground_states, train_sizes: [8, 32], test_rows: 400}

models:
  bell:
    kind: bell_sampling
    datasets: [pauli, revealed]
    train_sizes: &few [2, 4, 8, 16, 32, 64, 128]
  shadows:
    kind: shadows
    datasets: [pauli, revealed]
    train_sizes: &many [2, 4, 8, 16, 32, 100, 300, 1000, 3000, 10000, 30000, 100000, 300000]
  bell_misread: {kind: bell_sampling, backend: misread, datasets: [pauli], train_sizes: *few}
  shadows_misread: {kind: shadows, backend: misread, datasets: [pauli], train_sizes: *many}
  swap: {kind: swap_kernel, datasets: [chain]}
  projected: {kind: projected_kernel, datasets: [chain]}
  shadow_logistic: {kind: shadow_features, datasets: [chain]}
