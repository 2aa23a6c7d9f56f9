"""The sizes at which the library changes its method. The pipeline's budgets follow them."""

DENSE_BYTES_IN_MEMORY = 2**30  # a larger stored matrix is streamed from disk
GRAM_ROWS = 8192  # a Gram matrix of 512 MiB
GRAM_ROWS_ON_DISK = 19_500  # 3 GB, which a streamed matrix leaves free
FACTORISED_ENTRIES = 50_000_000  # n·d up to which the reference optimum factorises the matrix
