"""Results as tables, h5ad, words, figures and reports."""
