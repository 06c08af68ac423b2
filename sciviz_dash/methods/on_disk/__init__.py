"""Sparse matrices that stay on disk, and are read a block of rows at a time."""
