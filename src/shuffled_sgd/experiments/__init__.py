"""The experiments of the pipeline: arrays in, tidy frames out."""
