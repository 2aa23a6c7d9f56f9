studies:
  optimiser:
    datasets: [breast_cancer]
    scale: standardise
    ridge: 0.01
    methods: [sgd, "momentum:0.9", svrg, saga, "methods.py:sarah"]
    labels: {"methods.py:sarah": SARAH}
    steps: [tuned]
    passes: 30
    runs: 5
