"""Which class and feature the Compare view shows, and how a figure's panel holds on to them."""

from dataclasses import replace

import pandas as pd

from sciviz_dash.analysis.comparison import SIGNIFICANT, Changes
from sciviz_dash.basis import study_settings
from sciviz_dash.dataset.gates import titles
from sciviz_dash.errors import UserError
from sciviz_dash.queries import studies
from sciviz_dash.session.context import Context
from sciviz_dash.session.sheet import Subject


def chosen_class(context: Context, changes: Changes) -> str:
    """Name the user's class, or else the one in which most features change."""
    name = context.screen.compared_class
    if name is not None and (name in changes.tested or name in changes.skipped):
        return name
    n_changed = {
        name: (own.tests["p_adjusted"] < SIGNIFICANT).sum() for name, own in changes.tested.items()
    }
    return max(n_changed, key=n_changed.__getitem__, default=next(iter(changes.skipped), ""))


def chosen_feature(context: Context, tests: pd.DataFrame) -> str:
    """Name the user's feature if it is among these tests, or else the surest."""
    feature = context.screen.compared_feature
    return feature if feature is not None and feature in tests.index else tests["p_value"].idxmin()


def compared_classes(context: Context) -> dict[str, str]:
    """Give the name of each class or gate that Compare tests, by its id."""
    asked = study_settings.question(context)
    if asked.gates:
        return {f"gate-{gate_id}": title for gate_id, title in titles(asked.gates).items()}
    labels = context.state.labels
    return dict(zip(labels.ids, labels.classes, strict=True)) if labels and asked.labels else {}


def pinned(context: Context, subject: Subject) -> Subject:
    """Add to a subject the class and the feature that its chart shows now, chosen or not."""
    if not subject.is_of_a_class:
        return subject
    changes = _changes(context)
    name = chosen_class(context, changes)
    ids = {name: class_id for class_id, name in compared_classes(context).items()}
    feature = None
    if subject.is_of_a_feature and name in changes.tested:
        feature = chosen_feature(context, changes.tested[name].tests)
    return subject.but(class_id=ids.get(name), feature=feature)


def turned_to(context: Context, subject: Subject) -> Context:
    """Choose a subject's class and feature. No other ever stands in for one that is gone."""
    screen = context.screen
    if subject.class_id:
        screen = screen.but(compared_class=compared_classes(context).get(subject.class_id))
    if subject.feature:
        screen = screen.but(compared_feature=subject.feature)
    context = replace(context, screen=screen)
    shown = pinned(context, subject)
    if subject.class_id not in (None, shown.class_id):
        raise UserError("Its class is no longer among those that are compared.")
    if shown.feature and subject.feature not in (None, shown.feature):
        raise UserError(f"{subject.feature} is now too scarce in this class to be tested.")
    return context


def _changes(context: Context) -> Changes:
    return context.need(studies.changes(context.data, study_settings.question(context)))
