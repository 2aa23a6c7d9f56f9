"""The sizes at which the library changes its method. The pipeline's budgets follow them."""

# A stored dense matrix with more bytes than this is streamed from disk.
DENSE_BYTES_IN_MEMORY = 2**30
# The most rows of a Gram matrix that is kept in memory. It then takes 512 MiB.
GRAM_ROWS = 8192
# The same where the data is streamed from disk, which leaves room for a Gram matrix of 3 GB.
GRAM_ROWS_ON_DISK = 19_500
# The largest n·d for which the reference optimum factorises the matrix.
FACTORISED_ENTRIES = 50_000_000
