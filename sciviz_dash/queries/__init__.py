"""Everything that can be computed from the data, as typed values that name the computation."""
