"""From what a user passes to checked matrices, labels and numbers. It knows no files."""
