# Give this file to --configfile to make the results beside it again.
# data: ffd34b534ed0d76c
# code: 0b8a671b49544b79
recorded_format: 1
datasets: [sonar]
seed: 0
chunk_size: 250
figure_width: 5.5
studies:
  sonar_network:
    datasets: [sonar]
    problem: docs/examples/network/network.py:build
    labels: {'docs/examples/network/network.py:build': network of 16 tanh units}
    scale: standardise
    ridge: [0.001]
    batch_sizes: [8]
    schemes: [rr, so, iid]
    methods: [sgd, 'momentum:0.9']
    curves: [scheme]
sources: {}
