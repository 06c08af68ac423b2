"""The least that a Dash page can do: one plot and a slider."""

import sys

import numpy as np
from dash import Dash, dcc, html
from waitress import create_server

points = np.random.default_rng(0).normal(size=(10, 2, int(sys.argv[1]) // 10))
traces = [
    {"type": "scatter", "mode": "markers", "marker": {"size": 3}, "x": x, "y": y}
    for x, y in points.tolist()
]
layout = {"showlegend": False, "width": 500, "height": 210, "margin": dict.fromkeys("lrtb", 4)}
app = Dash()
app.layout = html.Div(
    [dcc.Graph("plot-0", figure={"data": traces, "layout": layout}), dcc.Slider(0, 99, id="slider")]
)
server = create_server(app.server, host="127.0.0.1", port=0, threads=16)
print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
server.run()
