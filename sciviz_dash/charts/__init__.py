"""What to draw, as values. The page and `printing` each render these."""
