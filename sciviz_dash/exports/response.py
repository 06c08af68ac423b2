"""The responses of a comparison, as a table and in words."""

from functools import partial

import pandas as pd

from sciviz_dash.analysis.response.axis import MOST_CELLS_FITTED, MOST_FEATURES, MOST_FOLDS
from sciviz_dash.analysis.response.judging import FEWEST_CELLS
from sciviz_dash.basis.response import all_responses, pair
from sciviz_dash.exhibits.response import OfResponses
from sciviz_dash.queries.results import Failed, outcome
from sciviz_dash.session.context import Context


def table(context: Context) -> pd.DataFrame:
    """List each class's response, with the two conditions that it is between."""
    rows = all_responses(context).table().set_index("class")
    return rows.assign(comparison=pair(context).title)


def is_wanted(context: Context) -> bool:
    """Tell whether the user has looked at the responses or put one in the figure, if any can be."""
    in_figure = any(isinstance(own.subject, OfResponses) for own in context.state.subfigures)
    looked = "response" in context.screen.opened_tabs
    return (looked or in_figure) and not isinstance(
        outcome(partial(all_responses, context)), Failed
    )


def paragraph(context: Context) -> str:
    """Describe how the responses were found and judged."""
    found = all_responses(context)
    sentences = [
        f"Responses were sought for {pair(context).in_words}, in samples with at least "
        f"{FEWEST_CELLS} cells of the population. Whole donors were held out, in up to "
        f"{MOST_FOLDS} folds. In each, HSS-LDA (Amouzgar et al. 2022) chose up to {MOST_FEATURES} "
        f"of the {found.noun}s that changed most steadily in the other donors, on up to "
        f"{MOST_CELLS_FITTED} cells a sample. The score is the area under the ROC curve of the "
        "held-out cells, with every donor counting alike."
    ]
    if found.scale == "counts":
        sentences.append("For that, counts were thinned to the depth of the shallower samples.")
    if found.scale != "markers":
        sentences.append("Genes whose change followed that of the ambient RNA were left out.")
    sentences.append(
        "A response counted as supported if it showed in the held-out donors, and if the samples' "
        "mean levels differed (limma's moderated t-test and Simes's test) or, with many donors, "
        "the held-out scores did; with Holm's correction over the populations, at 0.05."
    )
    return " ".join(sentences)
