"""The least that a Dash page can do: one plot, and a callback that patches its points."""

import base64
import sys

import numpy as np
from dash import Dash, Input, Output, Patch, dcc, html
from waitress import create_server

points = np.random.default_rng(0).normal(size=(10, 2, int(sys.argv[1]) // 10))


def moved(trace, step):
    turned = points[trace] + 0.1 * step * points[trace, ::-1]
    encoded = (base64.b64encode(axis.astype("<f4")).decode() for axis in turned)
    return {name: {"dtype": "f4", "bdata": text} for name, text in zip("xy", encoded, strict=True)}


kind = "scattergl" if points.size > 3000 else "scatter"
traces = [
    {"type": kind, "mode": "markers", "marker": {"size": 3}, **moved(at, 0)} for at in range(10)
]
layout = {"showlegend": False, "width": 500, "height": 210, "margin": dict.fromkeys("lrtb", 4)}
app = Dash()
app.layout = html.Div(
    [dcc.Graph("plot-0", figure={"data": traces, "layout": layout}), dcc.Slider(0, 99, id="slider")]
)


@app.callback(Output("plot-0", "figure"), Input("slider", "value"), prevent_initial_call=True)
def move(step):
    patch = Patch()
    for trace in range(10):
        patch["data"][trace].update(moved(trace, step))
    return patch


server = create_server(app.server, host="127.0.0.1", port=0, threads=16)
print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
server.run()
