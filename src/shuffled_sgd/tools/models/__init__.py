"""A trained model: its predictions, its folder on disk, and its scores on held-out rows."""
