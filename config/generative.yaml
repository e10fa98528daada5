# Born machines against five tuned classical generators, at matched total variation.
name: generative
replicates: 5
train_sizes: [50, 200, 800]
shots: [exact]
trials: 6

datasets:
  planted: {kind: planted_ising, features: 6}
  mixture: {kind: bit_mixture, features: 6}
  bars: {kind: bars_and_stripes, task: generative, features: 6}

models:
  ising: {kind: born_machine, ansatz: ising}
  layered: {kind: born_machine, ansatz: layered}
  ising_sampled: {kind: born_machine, ansatz: ising, shots: [1000], steps: 80, datasets: [planted]}
  histogram: {kind: histogram}
  independent_bits: {kind: independent_bits}
  chow_liu: {kind: chow_liu}
  bernoulli_mixture: {kind: bernoulli_mixture}
  rbm: {kind: rbm}
