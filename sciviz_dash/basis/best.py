"""Which of several pictures separates the classes best."""

from collections.abc import Sequence
from functools import partial

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.scene import Scene
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.queries.verdicts import ranking

_WIDEST_TIE = 0.1


def which_is_best(scene: Scene, cards: Sequence[Card]) -> tuple[str, str]:
    """Say in one sentence which card to use: its headline, if it has one, and the rest of it."""
    basis = scene.basis
    if basis.labels is None:
        return "", "With labels, this says which picture separates them best."
    answers = [outcome(partial(judgement, scene, card)) for card in cards]
    judgements = [value_of(answer) for answer in answers if not isinstance(answer, Failed)]
    if not any(judged.supported for judged in judgements):
        return "", "No picture is named best while the labels are in doubt."
    titles = [scene.view(card).title for card in cards]
    names = [f"{t} (card {at + 1})" if titles.count(t) > 1 else t for at, t in enumerate(titles)]
    verdicts = {
        name: verdict
        for name, verdict in zip(names, map(basis.verdict_on, cards), strict=True)
        if not isinstance(scene.get(verdict), Failed)
    }
    for verdict in verdicts.values():
        scene.need(verdict)
    if len(verdicts) < 2:
        return "", "Add another card to compare this picture with."
    ranked = scene.need(ranking(scene.data, tuple(verdicts.values())))
    rivals = list(verdicts)
    *others, last = leaders = [rivals[position] for position in ranked.leaders]
    if ranked.spread > _WIDEST_TIE:
        return "No clear best", ": too few cells or donors to tell."
    if len(leaders) > 1:
        everyone = len(leaders) == len(names) > 2
        who = "All the pictures" if everyone else f"{', '.join(others)} and {last}"
        return f"{who} tie", " for the best test accuracy."
    points = round(100 * ranked.margin)
    lead = "1 point" if points <= 1 else f"{points} points"
    return f"{last} separates these best", f", {lead} ahead of {rivals[ranked.runner_up]}."
