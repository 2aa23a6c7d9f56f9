"""From sources to the HDF5 store: catalogue, downloads and readers."""
