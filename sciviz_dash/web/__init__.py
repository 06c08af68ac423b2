"""The only layer that knows Dash and Plotly."""
