# Give this file to --configfile to make the results beside it again.
# data: f2ce6f884c613b17
# code: f0f0903374be23dd
recorded_format: 1
datasets: [a9a]
seed: 0
chunk_size: 250
figure_width: 5.5
studies:
  a9a_loaders:
    datasets: [a9a]
    rows: [sorted]
    schemes: [rr, 'buffer:1000', 'blocks:1000+buffer:1000', 'blocks:1000+buffer:1000+workers:4',
      'blocks:100+buffer:1000', 'blocks:100+buffer:1000+workers:4']
    steps: [0.001, 0.004]
    epochs: 20
    runs: 20
sources: {}
