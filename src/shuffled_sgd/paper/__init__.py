"""The paper: its catalogue and downloads, its experiments, and its tables and figures."""
