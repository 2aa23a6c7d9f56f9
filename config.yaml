# The experiment. The defaults are the paper's protocol; docs/configuration.md has every key.

datasets: all # the paper's 15 and your own; a list such as [a1a, a9a]; or available
seed: 0

# Random orders for Table 2 and Figure 3.
permutations: 1000
large_permutations: 20 # at most so many on e2006train, mnist, cifar10 and bbbc005
demo_permutations: 250 # and on the demo's datasets
chunk_size: 250 # orders in one job

mirror: null # a folder or an address that is tried first, by upstream file name
offline: false # true: contact nothing but the mirror

# Your own datasets, and changes to the catalogue's. For example:
#   my data: {file: data/mine.csv, target: label}
#   rcv1: {file: "https://example.org/rcv1_train.binary.xz"}
sources: {}

figure_width: 5.5 # inches; every figure is drawn at the size at which it is printed

# Below, a run uses those names of each list that are among its own datasets.
figure1:
  datasets: [duke, leu, a9a, breast_cancer, generated_wide, generated_sparse]
  epochs: 100
  runs: 20

figure2:
  n: [100, 500, 1000, 2000]
  d: 500
  permutations: 100

# Experiments that are not in the paper.
beyond:
  constants: [a1a, a9a, sonar, duke, leu, mnist, breast_cancer, digits, generated_sparse]
  convergence: [sonar, duke, leu, a9a, breast_cancer, diabetes]
  proved_gap: [a9a, breast_cancer]
  stability: [a1a, a9a, sonar, duke, leu, mnist, diabetes]
  stability_rows: {mnist: 1024} # a random subset of so many rows, in place of all
  bounds: # and Table 1, for the problems that have a minimiser
    squared: [a1a, a9a, sonar, duke, leu, breast_cancer, diabetes]
    logistic: [sonar, duke, leu, a9a, breast_cancer]
    absolute: [a1a, sonar, diabetes]
  epsilon: 0.001 # the gap in Table 1
  batch_size: 16 # besides 1
  epochs: 50
  runs: 10
  permutations: 20
  gaussian_n: [100, 200, 400, 800, 1600]

# Table 2 for other settings, in results/tables/. See docs/studies.md. For example:
#   batches: {datasets: [a1a, sonar], constants: [l_hat, l_triangle], batch_sizes: [1, 8, 64]}
tables: {}

# Convergence experiments of your own, in results/studies/. See docs/studies.md.
studies:
  a9a_orders:
    datasets: [a9a]
    rows: [given, sorted]
    schemes: [rr, ig, "buffer:1000", "buffer:10000", "buffer:25000", ig_worst, balanced]
    steps: [0.001, 0.004, 0.016, 0.064]
    epochs: 20
    runs: 3
