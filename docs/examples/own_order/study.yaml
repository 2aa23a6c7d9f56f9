studies:
  order:
    datasets: [breast_cancer]
    ridge: 0.01
    schemes: [iid, rr, "orders.py:stratified"]
    labels: {"orders.py:stratified": stratified}
    steps: [0.02]
    epochs: 30
    runs: 50
