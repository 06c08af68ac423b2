"""For each class: whether it stands apart from its neighbours, and which samples it is from."""

from dataclasses import dataclass, field

import numpy as np
from dash import html

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Verdict, first_few
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.results import Failed, Pending, Ready
from sciviz_dash.queries.studies import shares_of_samples, study
from sciviz_dash.queries.verdicts import replication
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, in_either_theme

_MOST_BARS = 40


@dataclass(frozen=True)
class _Standing:
    """`alike` has, by class, the nearest that it cannot be told from. `test` is in words.

    `shallow` has, by class, the one that it differs from only in depth.
    """

    alike: dict[int, int]
    too_small: set[int]
    test: str
    shallow: dict[int, int] = field(default_factory=dict)


def support(context: Context, labels: Labels, codes: list[int]) -> list[Markup]:
    """This never waits, since the boxes for names are in the same table."""
    state = context.state
    evidence = context.get(state.evidence_on(context.focus))
    design = context.get(replication(context.data, labels.packed, state.holding_out))
    if isinstance(design, Ready) and design.value.doubt:
        return [_word("Cannot tell", "", design.value.doubt.value.capitalize()) for _ in codes]
    if isinstance(evidence, Pending) or isinstance(design, Pending):
        return [html.Small("Testing…") for _ in codes]
    if isinstance(evidence, Failed) or len(codes) < 2:
        why = evidence.message if isinstance(evidence, Failed) else "There is only one class."
        return [_word("Not tested", "", why) for _ in codes]
    found = evidence.value
    standing = _held_out(found) if isinstance(found, Verdict) else _clustered(found)
    confined = design.value.confined if isinstance(design, Ready) else {}
    return [_support(labels, code, standing, code in confined) for code in codes]


def spread(context: Context, labels: Labels, codes: list[int]) -> list[Markup] | None:
    """A small bar for each sample, of the share of its cells. None where there is one sample."""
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
            words = _word(f"Mostly in {confined[code]}", "mixed", "")
        bars = _bars(own, labels.colours[code]) if len(own) <= _MOST_BARS else None
        cells.append(block("spread", bars, words, title=f"Share of each sample: {told}"))
    return cells


def _bars(shares: np.ndarray, colour: str) -> html.Span:
    """Layers of one background: an element for each bar would slow every redraw."""
    fill = f"linear-gradient({in_either_theme(colour)} 0 0)"
    n = len(shares)
    layers = [
        f"{fill} {at / (n - 1):.1%} 100% / {0.8 / n:.1%} {share / shares.max():.0%} no-repeat"
        for at, share in enumerate(shares)
    ]
    return html.Span(className="bars", style={"background": ", ".join(layers)})


def _clustered(splits: list[Split]) -> _Standing:
    failing = [split for split in splits if not (split.supported or split.too_small)]
    shallow = {
        own.shallow: own.a + own.b - own.shallow for own in failing if own.shallow is not None
    }
    failing = [split for split in failing if split.shallow is None]
    pairs = [(split.a, split.b) for split in sorted(failing, key=lambda split: split.gap)]
    too_small = {split.a for split in splits if split.too_small}
    return _Standing(_first_partners(pairs), too_small, "The cells thin out between", shallow)


def _held_out(verdict: Verdict) -> _Standing:
    """In all the features: what one picture loses is no fault of the classes."""
    outcomes = {Outcome.NOT_SEPARABLE, Outcome.NOT_SUPPORTED}
    failing = [p for p in verdict.pairs if p.outcome in outcomes or not verdict.full_supported]
    unsure = [pair for pair in verdict.pairs if pair.outcome is Outcome.TOO_FEW]
    too_small = {*verdict.too_small, *(code for pair in unsure for code in (pair.a, pair.b))}
    pairs = [(pair.a, pair.b) for pair in failing]
    return _Standing(_first_partners(pairs), too_small, "Held-out cells tell apart")


def _first_partners(pairs: list[tuple[int, int]]) -> dict[int, int]:
    return {own: other for a, b in reversed(pairs) for own, other in ((a, b), (b, a))}


def _support(labels: Labels, code: int, standing: _Standing, confined: bool) -> Markup:
    if code in standing.shallow:
        name = labels.classes[standing.shallow[code]]
        why = f"Its cells have far fewer genes than those of {name}, and none of their own."
        return _word(f"Shallow {name}", "mixed", why)
    if code in standing.alike:
        name = labels.classes[standing.alike[code]]
        why = f"The test does not set it apart from {name}. They may be two ends of a gradient."
        return _word(f"Runs into {name}", "mixed", why)
    if code in standing.too_small:
        return _word("Too few to tell", "", "")
    if confined:
        return _word(
            "May be batch", "mixed", "It is distinct, but from one batch or a few samples."
        )
    return _word("✓ Distinct", "good", f"{standing.test} this class and its neighbours")


def _word(words: str, tone: str, why: str) -> html.Span:
    return html.Span(words, className=tone or "label", title=why or None)
