"""Every claim that a lesson makes is checked on the scores of the picture that it shows."""

import re

import numpy as np
import pytest

from sciviz_dash.analysis.verdict import Outcome
from sciviz_dash.dataset.simulations import INFORMATIVE_MARKERS
from sciviz_dash.ui.details.structure import residue_similarity
from sciviz_dash.ui.panels.cards import chosen_markers
from sciviz_dash.workspace import lessons

STEPS = [(key, at) for key, lesson in lessons.load().items() for at in range(len(lesson.steps))]
QUANTITY = re.compile(r"(moved\.)?(\d)\.([a-z_]+)(?:\[(.+?)\])?")


def measure(scene, card, name, of_class):
    view = scene.views[card]
    if name == "purity":
        rs, code = residue_similarity(scene), scene.labels.classes.index(of_class)
        return np.mean(rs.predicted[scene.y[rs.rows] == code] == code)
    if name.endswith("_pieces"):
        scales = scene.result(scene.findings.fitted_attribute, view, "scales")
        return scales[0 if name == "finest_pieces" else -1].n_pieces
    special = {
        "held_out": lambda: scene.verdict(card).accuracy.value,
        "full": lambda: scene.verdict(card).full_accuracy.value,
        "chance": lambda: scene.verdict(card).chance,
        "failing_pairs": lambda: sum(
            p.outcome is not Outcome.HOLDS for p in scene.verdict(card).pairs
        ),
        "supported_splits": lambda: sum(split.supported for split in scene.splits()),
        "size": lambda: scene.picture(view).facts["size_"],
        "noise_markers": lambda: len(
            set(chosen_markers(scene, scene.picture(view))) - set(INFORMATIVE_MARKERS)
        ),
    }
    return special[name]() if name in special else scene.scores(card)[name]


@pytest.mark.parametrize(("key", "number"), STEPS)
def test_a_steps_claims_hold(user, key, number):
    step = user.workspace.lessons[key].steps[number]
    assert step.claims and step.move
    assert len(re.findall(r"\.(?: |$)", step.text)) == 2
    user.do("lesson", key=key, step=number)
    before = user.scene
    user.do("lesson_move")
    scenes = {None: before, "moved.": user.scene}
    for claim in step.claims:
        filled = QUANTITY.sub(
            lambda m: f"({measure(scenes[m[1]], int(m[2]) - 1, m[3], m[4]):.3f})", claim
        )
        assert eval(filled), f"{claim} came to {filled}"


def test_a_teachers_lesson_is_loaded_or_its_fault_is_named(tmp_path):
    lesson = (
        'title = "Mine"\n[[steps]]\nsample = "tree"\ntext = "Look."\ncards = [{ method = "pca" }]'
    )
    (tmp_path / "mine.toml").write_text(lesson)
    assert lessons.load(tmp_path)["mine"].steps[0].cards[0].method == "pca"
    (tmp_path / "mine.toml").write_text(lesson.replace("pca", "pac"))
    with pytest.raises(ValueError, match=r"mine.toml, steps 1 cards 1.*no method “pac”"):
        lessons.load(tmp_path)


def test_leaving_a_lesson_returns_to_the_users_own_work(user):
    user.do("set_parameter", card=0, name="lam", value=0.2)
    mine = user.state
    user.do("lesson", key="6-noise", step=0)
    user.do("lesson", key="6-noise", step=1)
    user.do("end_lesson")
    assert user.state == mine
    assert [work.id for work in user.workspace.storage.works()] == [mine.id]
