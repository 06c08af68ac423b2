"""The dashboard: the only layer that knows Dash and Plotly."""
