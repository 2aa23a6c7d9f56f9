# Give this file to --configfile to make the results beside it again.
# data: f2ce6f884c613b17
# code: f0f0903374be23dd
recorded_format: 1
datasets: [a9a]
seed: 0
chunk_size: 250
figure_width: 5.5
studies:
  a9a_methods:
    datasets: [a9a]
    ridge: [0.0001]
    schemes: [rr, iid]
    methods: [sgd, 'momentum:0.9', nasg, svrg, saga]
    steps: [measured]
    passes: 30.0
    runs: 5
sources: {}
