"""For each class: whether it stands apart from its neighbours."""

from dataclasses import dataclass, field
from typing import Literal

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Verdict
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.scene import Scene
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.results import Failed, value_of
from sciviz_dash.queries.verdicts import replication


@dataclass(frozen=True)
class Support:
    """A few `words` on one class, and `why`. They have no `tone` if nothing could be told."""

    words: str
    tone: Literal["good", "mixed", ""]
    why: str


@dataclass(frozen=True)
class _Standing:
    """What the evidence says of all the classes.

    `alike` has, by class, the nearest that it cannot be told from. `test` is in words.
    `shallow` has, by class, the one that it differs from only in depth.
    """

    alike: dict[int, int]
    too_small: set[int]
    test: str
    shallow: dict[int, int] = field(default_factory=dict)


def class_support(scene: Scene, card: Card, codes: list[int]) -> list[Support]:
    """Grade the classes with these codes, by the evidence on a card."""
    basis = scene.basis
    labels = basis.required_labels()
    tested = scene.get(basis.evidence_on(card))
    replicated = scene.get(replication(scene.data, labels.packed, basis.holding_out))
    design = None if isinstance(replicated, Failed) else value_of(replicated)
    if design and design.doubt:
        return [Support("Cannot tell", "", design.doubt.value.capitalize()) for _ in codes]
    if isinstance(tested, Failed):
        return [Support("Not tested", "", tested.message) for _ in codes]
    evidence = value_of(tested)
    if len(codes) < 2:
        return [Support("Not tested", "", f"There is only one {labels.noun}.") for _ in codes]
    standing = _held_out(evidence) if isinstance(evidence, Verdict) else _clustered(evidence)
    confined = design.confined if design else {}
    return [_support(labels, code, standing, code in confined) for code in codes]


def _clustered(splits: list[Split]) -> _Standing:
    failing = [split for split in splits if not (split.supported or split.too_small)]
    shallow = {
        own.shallow: own.a + own.b - own.shallow for own in failing if own.shallow is not None
    }
    failing = [split for split in failing if split.shallow is None]
    pairs = [(split.a, split.b) for split in sorted(failing, key=lambda split: split.gap)]
    too_small = {split.a for split in splits if split.too_small}
    return _Standing(_first_partners(pairs), too_small, "There is a clear gap between", shallow)


def _held_out(verdict: Verdict) -> _Standing:
    """Go by all the features, since what one picture loses is no fault of the classes."""
    outcomes = {Outcome.NOT_SEPARABLE, Outcome.NOT_SUPPORTED}
    failing = [p for p in verdict.pairs if p.outcome in outcomes or not verdict.full_supported]
    unsure = [pair for pair in verdict.pairs if pair.outcome is Outcome.TOO_FEW]
    too_small = {*verdict.too_small, *(code for pair in unsure for code in (pair.a, pair.b))}
    pairs = [(pair.a, pair.b) for pair in failing]
    return _Standing(
        _first_partners(pairs),
        too_small,
        "With their labels hidden, cells are still sorted rightly between",
    )


def _first_partners(pairs: list[tuple[int, int]]) -> dict[int, int]:
    return {own: other for a, b in reversed(pairs) for own, other in ((a, b), (b, a))}


def _support(labels: Labels, code: int, standing: _Standing, confined: bool) -> Support:
    if code in standing.shallow:
        name = labels.classes[standing.shallow[code]]
        why = (
            f"Its cells have far fewer genes than those of {name}, and no markers of their own. "
            "They may be poor cells of that type."
        )
        return Support(f"Low-count {name}", "mixed", why)
    if code in standing.alike:
        name = labels.classes[standing.alike[code]]
        why = (
            f"The test does not set it apart from {name}. They may be one type, or two ends of a "
            "gradient. Merge them if their markers agree."
        )
        return Support(f"Blends into {name}", "mixed", why)
    if code in standing.too_small:
        return Support("Too few to tell", "", "")
    if confined:
        return Support(
            "May be batch", "mixed", "It is distinct, but from one batch or a few samples."
        )
    return Support("✓ Distinct", "good", f"{standing.test} it and its neighbours.")
