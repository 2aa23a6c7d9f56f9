# Give this file to --configfile to make the results beside it again.
# data: f2ce6f884c613b17
# code: f0f0903374be23dd
recorded_format: 1
datasets: [a9a]
seed: 0
chunk_size: 250
figure_width: 5.5
studies:
  a9a_orders:
    datasets: [a9a]
    rows: [given, sorted]
    schemes: [rr, ig, 'buffer:1000', 'buffer:10000', 'buffer:25000', ig_worst, balanced]
    steps: [0.001, 0.004, 0.016, 0.064]
    epochs: 20
    runs: 3
sources: {}
