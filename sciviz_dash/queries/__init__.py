"""Everything that can be worked out from the data, as typed values that name the work."""
