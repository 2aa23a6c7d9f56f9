# Snakemake reads this on every run.
keep-going: true # a dataset that fails does not stop the others
rerun-incomplete: true # after a kill
scheduler: greedy # the jobs are short, and solving for the best schedule takes longer than it saves
