# Give this file to --configfile to make the results beside it again.
# data: f2ce6f884c613b17
# code: f0f0903374be23dd
recorded_format: 1
datasets: [a9a]
seed: 0
chunk_size: 250
figure_width: 5.5
studies:
  a9a_steps:
    datasets: [a9a]
    steps: [prior, guaranteed, best-bound, tuned]
    average: steps
    epochs: 30
    runs: 5
sources: {}
