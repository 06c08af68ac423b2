"""Extend the package as its docs say, for the length of one test."""

import re
import sys
from pathlib import Path

from sciviz_dash import steps
from sciviz_dash.steps import catalogue


def install_step(tmp_path, monkeypatch):
    """Adds the tick box "Leave out ribosomal genes", whose setting is `no_ribosomal`."""
    page = (Path(__file__).parents[1] / "docs" / "add-a-step.md").read_text("utf-8")
    module, entry = re.findall(r"```python\n(.*?)```", page, re.S)
    (tmp_path / "ribosomal.py").write_text(module, "utf-8")
    monkeypatch.setattr(steps, "__path__", [*steps.__path__, str(tmp_path)])
    monkeypatch.setattr(catalogue, "STEPS", list(catalogue.STEPS))
    exec(entry, dict(vars(catalogue)))
    # Importing left the module in these two places; setting them again has them cleared after.
    monkeypatch.setitem(
        sys.modules, f"{steps.__name__}.ribosomal", sys.modules.pop(f"{steps.__name__}.ribosomal")
    )
    monkeypatch.setitem(vars(steps), "ribosomal", vars(steps).pop("ribosomal"))
