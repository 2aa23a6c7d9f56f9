"""A dataset in memory, its HDF5 store, and the file formats of the paper's datasets."""
