"""The analysis that results rest on, as a value, and what follows from it without a screen."""
