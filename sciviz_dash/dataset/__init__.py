"""A file once it is read: its matrices, its labels, its design, and the examples."""
