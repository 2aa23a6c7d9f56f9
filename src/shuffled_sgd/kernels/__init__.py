"""The compiled loops. They trust their arguments, which the public functions check."""
