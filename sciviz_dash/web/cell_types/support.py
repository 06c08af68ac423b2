"""For each class: whether it stands apart from its neighbours, and which samples it is from."""

import numpy as np
from dash import html

from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.basis.support import class_support
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.studies import shares_of_samples, study
from sciviz_dash.queries.verdicts import replication
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, in_either_theme

_MOST_BARS = 40


def support(context: Context, labels: Labels, codes: list[int]) -> list[Markup]:
    """Write a word on each class. This never waits, since the boxes for names are beside it."""
    graded = outcome(lambda: class_support(context, context.focus, codes))
    if isinstance(graded, Ready):
        return [_word(own.words, own.tone, own.why) for own in graded.value]
    return [html.Small("Testing…") for _ in codes]


def spread(context: Context, labels: Labels, codes: list[int]) -> list[Markup] | None:
    """Draw a small bar for each sample, of the share of its cells; or None, with one sample."""
    samples = context.need(study(context.data)).table.index
    if len(samples) < 2:
        return None
    shares = context.need(shares_of_samples(context.data, labels.packed))
    design = context.get(replication(context.data, labels.packed, context.state.holding_out))
    confined = design.value.confined if isinstance(design, Ready) else {}
    cells: list[Markup] = []
    for code in codes:
        own = shares[code]
        listed = [f"{samples[at]} {own[at]:.1%}" for at in np.argsort(-own, kind="stable")]
        told = ", ".join(listed) if len(listed) <= _MOST_BARS else first_few(listed)
        words: Markup = html.Small(f"{np.count_nonzero(own)}/{len(own)}")
        if code in confined:
            words = _word(f"Mostly in {confined[code].words}", "mixed", "")
        bars = _bars(own, labels.colours[code]) if len(own) <= _MOST_BARS else None
        cells.append(block("spread", bars, words, title=f"Its proportion in each sample: {told}"))
    return cells


def _bars(shares: np.ndarray, colour: str) -> html.Span:
    """Draw bars as layers of one background: an element for each would slow every redraw."""
    fill = f"linear-gradient({in_either_theme(colour)} 0 0)"
    n = len(shares)
    layers = [
        f"{fill} {at / (n - 1):.1%} 100% / {0.8 / n:.1%} {share / shares.max():.0%} no-repeat"
        for at, share in enumerate(shares)
    ]
    return html.Span(className="bars", style={"background": ", ".join(layers)})


def _word(words: str, tone: str, why: str) -> html.Span:
    return html.Span(words, className=tone or "label", title=why or None)
