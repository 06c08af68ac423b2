"""Plotly figures as plain dictionaries, built by pure functions."""
