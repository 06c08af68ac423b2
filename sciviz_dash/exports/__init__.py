"""Results as tables, h5ad, words and scripts; and the ways in that need no browser."""
