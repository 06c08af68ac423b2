"""Preprocessing: from the values that a file stores to the features that the methods see."""
