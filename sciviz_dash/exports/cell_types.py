"""The Cell types view as tables."""

import numpy as np
import pandas as pd

from sciviz_dash.basis.class_quality import measures_by_class
from sciviz_dash.basis.support import class_support
from sciviz_dash.queries.cell_types import profiles
from sciviz_dash.queries.data import features
from sciviz_dash.session import suggesting
from sciviz_dash.session.context import Context

_TOP_MARKERS = 8


def classes(context: Context) -> pd.DataFrame:
    """List the classes that have cells in use, with their sizes, colours and top markers.

    Where there are counts of genes, the medians of their measures of quality follow.
    """
    labels = context.state.required_labels()
    by_class = context.need(profiles(context.data, labels.packed))
    names = context.need(features(context.data)).expression.names
    columns = {
        "cells": by_class.sizes,
        "colour": [labels.colours[code] for code in by_class.codes],
        "top markers": [", ".join(names[ranked[:_TOP_MARKERS]]) for ranked in by_class.ranked],
    }
    medians = measures_by_class(context).groupby(level=0).median()
    table = pd.DataFrame(columns, by_class.codes).join(medians.rename(columns=_as_median))
    return table.set_axis([labels.classes[code] for code in by_class.codes]).rename_axis("class")


def _as_median(title: str) -> str:
    return f"median {title.lower()}"


def all_markers(context: Context) -> pd.DataFrame:
    """List every marker of every class, best first, against all the other cells in use."""
    labels = context.state.required_labels()
    by_class = context.need(profiles(context.data, labels.packed))
    names = context.need(features(context.data)).expression.names
    tables = {}
    for row, ranked in enumerate(by_class.ranked):
        others_mean, others_detected = by_class.of_others[row]
        tables[labels.classes[by_class.codes[row]]] = pd.DataFrame(
            {
                "feature": names[ranked],
                "rank": np.arange(len(ranked)) + 1,
                "effect": by_class.effect[row, ranked],
                "difference": by_class.mean[row, ranked] - others_mean,
                "detected": by_class.detected[row, ranked],
                "detected_in_others": others_detected,
            }
        )
    return pd.concat(tables, names=["class"]).droplevel(1)


def support(context: Context) -> pd.DataFrame:
    """Say of each class whether it stands apart."""
    labels = context.state.required_labels()
    codes = [int(code) for code in context.need(profiles(context.data, labels.packed)).codes]
    rows = [(own.words, own.why) for own in class_support(context, context.focus, codes)]
    return pd.DataFrame(rows, classes(context).index, ["support", "why"])


def suggestions(context: Context) -> pd.DataFrame:
    """List each class's suggested name, with the evidence for it."""
    labels = context.state.required_labels()
    rows = {
        labels.classes[code]: (
            own.name,
            own.is_sure,
            *(", ".join(names) for names in (own.agreeing, own.missing, own.rivals)),
        )
        for code, own in suggesting.suggestions(context).items()
    }
    no_fit = (None, False, "", "", "")
    index = classes(context).index
    columns = ["suggestion", "sure", "markers", "missing", "rivals"]
    return pd.DataFrame([rows.get(name, no_fit) for name in index], index, columns)
