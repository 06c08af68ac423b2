"""The calls that take a work from one analysis to another: steps, labels, gates and cells."""

from functools import partial

import numpy as np

from sciviz_dash.api.script import cleaning, gating, labelling
from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.study_settings import resolved
from sciviz_dash.dataset.gates import gate_of, populations, titles
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.gating import all_cells, counts_by_sample
from sciviz_dash.queries.studies import study
from sciviz_dash.records import unpack_mask


def bring_to(script: Rehearsal, target: Basis) -> None:
    """Make the calls that lead to this analysis, leaving out any that would change nothing."""
    if not script.labels_are_stated or _differs_at_heart(script, target):
        _show_all_cells(script)
        _prepare_and_label(script, target)
        gating.make(script, target.gates)
        _narrow(script, target)
    _hide(script, target.labels)
    cleaning.attach_files(script, target)
    _choose(script, target)


def keep_other_labels(script: Rehearsal, target: Basis) -> None:
    """Make the labels that the user edited, but no longer has in use."""
    in_use = (target.labels, target.labels_aside)
    for labels in target.own_labels:
        made = any(labelling.alike(own, labels) for own in script.state.own_labels)
        if labels.edited and labels not in in_use and not made:
            _show_all_cells(script)
            labelling.make(script, labels.but(hidden=()), target)


def differences(script: Rehearsal, target: Basis) -> list[str]:
    """Name what the script's work has otherwise than its target."""
    basis = script.state
    results = script.results()

    def same_gates() -> bool:
        made, wanted = (
            results.need(counts_by_sample(all_cells(own.data), own.gates))
            for own in (basis, target)
        )
        return all(map(lambda one, other: one.equals(other), made, wanted))

    studies = [results.need(dataset(own.source)).study.table for own in (basis, target)]
    rows = [results.need(features(own.data)).rows for own in (basis, target)]
    confidences = [own.labels and own.labels.confidence for own in (basis, target)]
    agrees = {
        "the table of samples": studies[0].equals(studies[1]),
        "the steps": basis.recipe == target.recipe,
        "the cells in use": np.array_equal(rows[0], rows[1]),
        "the labels": labelling.alike(basis.labels, target.labels),
        "the confidence of predicted labels": confidences[0] == confidences[1],
        "the gates' shares": same_gates(),
    }
    return [words for words, same in agrees.items() if not same]


def _differs_at_heart(script: Rehearsal, target: Basis) -> bool:
    now = script.state
    same_labels = labelling.alike(now.labels, target.labels)
    same_cells = now.recipe == target.recipe and now.subset == target.subset
    return not (same_labels and same_cells and gating.alike(script, target.gates))


def _show_all_cells(script: Rehearsal) -> None:
    script.section("Back to all cells")
    if script.state.subset:
        script.call("use_all_cells")
    if script.state.labels and script.state.labels.hidden:
        script.call("hide")


def _prepare_and_label(script: Rehearsal, target: Basis) -> None:
    """Set the steps and the labels. Clusters keep their names through any later steps."""
    labels = target.labels_aside or target.labels

    def label_after(n_stages: int) -> bool:
        for stage in cleaning.STAGES[:n_stages]:
            stage(script, target.recipe)
        if labelling.is_of_gates(labels):
            gating.make(script, target.gates)
        if not labelling.derive(script, labels, target):
            return False
        for stage in cleaning.STAGES[n_stages:]:
            stage(script, target.recipe)
        return labelling.alike(script.state.labels, labels)

    n_stages = len(cleaning.STAGES)
    of_clusters = labels and (labels.clustering or labels.sub_clustering)
    places = range(n_stages, -1, -1) if of_clusters else [n_stages]
    if not any(script.attempt(partial(label_after, place)) for place in places):
        for stage in cleaning.STAGES:
            stage(script, target.recipe)
        labelling.make(script, labels, target)
    script.labels_are_stated = True


def _narrow(script: Rehearsal, target: Basis) -> None:
    if target.subset is None:
        return
    script.section("Some of the cells")
    cells = unpack_mask(target.subset)
    made = script.state.gates
    entered = gate_of(target.gates, target.subset, target.gate_id)
    ids = {title: key for key, title in titles(made).items()}
    title = entered and titles(target.gates)[entered.id]
    if title in ids and populations(made)[ids[title]] == target.subset:
        script.call("enter_gate", title)
    elif classes := _whole_classes(script.state.labels, cells):
        script.call("re_embed", *classes)
    else:
        script.call("re_embed", cells=script.cells("Re-embedded", cells))
    if not labelling.alike(script.state.labels, target.labels):
        labelling.make(script, target.labels, target)


def _whole_classes(labels: Labels | None, cells: np.ndarray) -> list[str]:
    """Name the classes that together are just these cells, if any are."""
    if labels is None:
        return []
    codes = np.unique(labels.codes[cells])
    is_whole = codes.min() >= 0 and np.array_equal(np.isin(labels.codes, codes), cells)
    return [labels.classes[code] for code in codes] if is_whole else []


def _hide(script: Rehearsal, labels: Labels | None) -> None:
    script.section("Some of the cells")
    if labels and set(labels.hidden) != set(script.state.required_labels().hidden):
        script.call("hide", *(labels.classes[code] for code in labels.hidden))


def _choose(script: Rehearsal, target: Basis) -> None:
    """Set the selection, what verdicts hold out, and what is compared."""
    script.section("The selection")
    if target.selection != script.state.selection:
        selected = target.selection and script.cells("Selected", unpack_mask(target.selection))
        script.call("select", selected)
    script.section("The tests")
    if (check := target.check) != script.state.check:
        by = check.groups or ("cells" if check.cells else "donors")
        script.call("hold_out", by, **({"folds": check.n_folds} if check.n_folds else {}))
    if target.divisions != script.state.divisions:
        script.call("cell_cycle", divisions=target.divisions)
    if choices := _comparison_choices(script, target):
        script.call("set_comparison", **choices)
    if target.compared != script.state.compared:
        script.call("set_comparison", within=target.compared)


def _comparison_choices(script: Rehearsal, target: Basis) -> dict[str, object]:
    """Give the arguments of `set_comparison` that lead to the target's test and model."""
    in_use = script.context.need(study(script.state.data))
    (pair, plan), (own_pair, own) = (resolved(basis, in_use) for basis in (target, script.state))
    known = in_use.values("condition")
    choices: dict[str, object] = {}
    if (pair, plan.test) != (own_pair, own.test) and len(known) > 1:
        as_pair = {"conditions": pair or tuple(known[:2])}
        choices |= as_pair if plan.test == "pair" else {"test": plan.test}
    # A column that is gone allows no comparison, and so leaves nothing to repeat.
    if plan.covariates != own.covariates and set(plan.covariates) <= set(in_use.sheet):
        choices["covariates"] = list(plan.covariates)
    is_known = plan.between is None or plan.between in in_use.sheet
    if (plan.between, plan.groups) != (own.between, own.groups) and is_known:
        choices["between"] = plan.between or ""
        choices |= {"groups": plan.groups} if plan.groups else {}
    return choices
