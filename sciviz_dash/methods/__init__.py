"""Embedding methods as scikit-learn estimators, and their catalogue."""
