"""Label- and structure-aware embeddings of single-cell data."""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# Names load on first use, so that `import sciviz_dash` is instant.
_HOMES = {
    "open": "api.opening",
    "original": "api.files",
    "read_cells": "api.script.cell_table",
    "Work": "api.work",
    "read": "exports.reading",
    "ReadError": "io",
    "UserError": "errors",
    "SSPCA": "methods.sspca",
    "SupCPM": "methods.supcpm",
    "HSSLDA": "methods.hsslda",
    "TopologicalPCA": "methods.tpca",
    "held_out_accuracy": "analysis.validation",
    "preprocess": "steps.preprocess",
    "suggest": "steps.recipe",
    "estimator": "methods.catalogue",
    "cluster": "analysis.clustering",
    "class_map": "analysis.class_map",
    "correlated_features": "analysis.markers",
    "cell_cycle": "analysis.cell_cycle",
    "find_markers": "analysis.markers",
    "verdict": "api.shortcuts",
    "compare": "api.shortcuts",
    "tune": "analysis.tuning",
    "reproduce": "exports.scripts",
    "share_lesson": "api.lessons",
    "show": "web.serving",
}
_MODULES = {"metrics": "metrics", "tl": "api.tl"}
# `from sciviz_dash import *` must not hide Python's own `open`.
__all__ = [name for name in (*_HOMES, *_MODULES) if name != "open"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES])
