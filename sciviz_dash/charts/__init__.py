"""What to draw, as values. The page and `printing.py` each render these."""
