"""Every claim that a lesson makes is checked on the scores of the picture that it shows."""

import re

import numpy as np
import pytest

from sciviz_dash.analysis.verdict import Outcome
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.study_settings import question
from sciviz_dash.dataset.simulations import INFORMATIVE_MARKERS
from sciviz_dash.exhibits.loadings import chosen_markers
from sciviz_dash.exhibits.structure import rs_scores_of
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries import studies
from sciviz_dash.queries.cell_types import profiles
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.findings import scores
from sciviz_dash.queries.pictures import graphs, picture
from sciviz_dash.queries.verdicts import cluster_splits
from sciviz_dash.session import lessons, suggesting
from sciviz_dash.session.commands.works import make_lesson_move, start_lesson
from tests.methods.helpers import movement

STEPS = [(key, at) for key, lesson in lessons.load().items() for at in range(len(lesson.steps))]
QUANTITY = re.compile(r"(moved\.)?(\d)\.([a-z_]+)(?:\[(.+?)\])?")

# The least change in a score that a viewer takes for one, and the most that rounding could make.
VISIBLE = 0.05
SPARE = 0.015


def truth_and_labels(context):
    """What each simulated droplet holds, and its label; and which of them are in use."""
    truth = context.need(dataset(context.state.source)).adata.uns["truth"]
    rows = context.need(features(context.data)).rows
    labels = context.state.labels
    return truth, rows, labels and np.asarray(labels.as_categorical())[rows]


def against_the_truth(context, name, kind):
    truth, rows, labels = truth_and_labels(context)
    if name == "in_use":
        return np.sum(truth[rows] == kind) / np.sum(truth == kind)
    if name == "named_rightly":
        return np.mean(truth[rows] == labels)
    if name == "purest":
        return max(np.mean(truth[rows][labels == own] == kind) for own in set(labels))
    gene, kind = kind.split(": ")
    ranked = context.need(profiles(context.data, context.state.packed_labels)).ranked
    genes = context.need(features(context.data)).expression.names
    [marked] = [code for code, own in enumerate(ranked) if gene in genes[own[:8]]]
    return np.mean(truth[rows][labels == context.state.labels.classes[marked]] == kind)


def measure(context, position, name, of_class):
    if name in ("in_use", "named_rightly", "purest", "marks"):
        return against_the_truth(context, name, of_class)
    card, labels = context.state.cards[position], context.state.labels
    view = context.views[card.id]
    if name == "purity":
        rs, code = context.need(rs_scores_of(context.state, card)), labels.classes.index(of_class)
        y = context.need(class_codes(context.data, labels.packed))
        return np.mean(rs.predicted[y[rs.rows] == code] == code)
    if name == "share_p":
        tests = context.need(studies.abundance(context.data, question(context))).tests
        return tests["p_adjusted"][of_class]
    if name == "changed":
        changes = context.need(studies.changes(context.data, question(context)))
        return (changes.tested[of_class].tests["p_adjusted"] < 0.05).sum()
    if name.endswith("_pieces"):
        return context.need(graphs(view)).scales[0 if name == "finest_pieces" else -1].n_pieces

    def verdict():
        return context.need(context.state.verdict_on(card))

    splits = cluster_splits(context.data, labels.packed)
    special = {
        "groups": lambda: len(labels.classes),
        "suggested": lambda: len(suggesting.sure_offers(context)),
        "held_out": lambda: verdict().accuracy.value,
        "drawn": lambda: verdict().drawn,
        "full": lambda: verdict().full_accuracy.value,
        "supported": lambda: judgement(context, card).supported,
        "chance": lambda: verdict().chance,
        "failing_pairs": lambda: sum(p.outcome is not Outcome.HOLDS for p in verdict().pairs),
        "supported_splits": lambda: sum(split.supported for split in context.need(splits)),
        "size": lambda: context.need(picture(view)).extra(Elbow).size,
        "noise_markers": lambda: len(set(chosen_markers(context, card)) - set(INFORMATIVE_MARKERS)),
    }
    return special[name]() if name in special else context.need(scores(view, labels.packed))[name]


@pytest.mark.slow
@pytest.mark.parametrize(("key", "number"), STEPS)
def test_a_steps_claims_hold(user, key, number):
    step = user.workspace.options.lessons[key].steps[number]
    assert step.claims and step.move
    assert len(re.findall(r"\.(?: |$)", step.text)) == 2
    before = user.do(start_lesson(key, number)).context
    contexts = {None: before, "moved.": user.do(make_lesson_move(key, number)).context}

    def value(quantity):
        when, card, name, of_class = quantity.groups()
        if name == "shift":
            pictures = [c.need(picture(c.views[int(card) - 1])) for c in contexts.values()]
            return f"({movement(*(drawn.coordinates for drawn in pictures)):.3f})"
        return f"({measure(contexts[when], int(card) - 1, name, of_class):.3f})"

    for claim in step.claims:
        filled = QUANTITY.sub(value, claim)
        with_spare = filled.replace(" > ", f" > {SPARE} + ").replace(" < ", f" < -{SPARE} + ")
        assert eval(with_spare), f"{claim} came to {filled}"


@pytest.mark.parametrize(("key", "number"), STEPS)
def test_a_promised_difference_is_large_enough_to_see(key, number):
    for claim in lessons.load()[key].steps[number].claims:
        form = QUANTITY.sub("score", claim)
        if promise := re.fullmatch(r"score (?:> score(?: \+ (.+))?|< score(?: - (.+))?)", form):
            assert float(promise[1] or promise[2] or 0) >= VISIBLE, claim


def test_every_lesson_is_titled_by_its_question():
    assert all(lesson.title.endswith("?") for lesson in lessons.load().values())


def test_a_teachers_lesson_is_loaded_or_its_fault_is_named(tmp_path):
    lesson = (
        'title = "Mine"\n[[steps]]\nsample = "tree"\ntext = "Look."\ncards = [{ method = "pca" }]'
    )
    (tmp_path / "mine.toml").write_text(lesson)
    assert lessons.load(tmp_path)["mine"].steps[0].cards[0].method == "pca"
    (tmp_path / "mine.toml").write_text(lesson.replace("pca", "pac"))
    with pytest.raises(ValueError, match=r"mine.toml, steps 1 cards 1.*no method “pac”"):
        lessons.load(tmp_path)
