"""What follows from the steps' declarations: the recipe, the controls, and a step that is added."""

import pickle
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from sciviz_dash.dataset import matrices, simulations
from sciviz_dash.errors import UserError
from sciviz_dash.records import Record
from sciviz_dash.steps import catalogue
from sciviz_dash.steps.base import Setting, Stage, Step
from sciviz_dash.steps.controls import controls
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import project
from sciviz_dash.steps.recipe import Recipe, suggest
from tests import data
from tests.documented import install_step

RELEASED = {
    **{"matrix": "X", "modality": "rna", "kind": "counts", "min_counts": 0.0, "min_genes": 0},
    **{"max_mito": 100.0, "normalise": True, "log": True, "compensate": False, "cofactor": 0.0},
    **{"percentile": False, "unticked": ["A"], "n_genes": 0, "scale": True, "n_pcs": 50},
    "trim_pcs": True,
}


class Work(Record):
    recipe: Recipe


def test_a_recipe_keeps_its_flat_json_also_inside_another_record():
    recipe = suggest(data.counts()).but(unticked=["A"])
    assert recipe.model_dump(mode="json").items() >= RELEASED.items()
    assert Recipe.model_validate(RELEASED) == recipe
    work = Work(recipe=recipe)
    short = work.model_dump(mode="json", exclude_defaults=True)["recipe"]
    assert short == {
        key: RELEASED[key] for key in ("kind", "normalise", "log", "unticked", "scale", "n_pcs")
    }
    copies = [
        Work.model_validate_json(work.model_dump_json(exclude_defaults=brief))
        for brief in (False, True)
    ]
    assert {work, *copies, pickle.loads(pickle.dumps(work))} == {work}
    assert recipe.but(n_pcs="20") == recipe.but(n_pcs=20) != recipe
    assert recipe.but(log="false").log is False
    assert Recipe(n_pcs=0, kind="plain") == Recipe()


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({"n_pcs": "many"}, "“Principal components” .n_pcs. must be a whole number from 0 to 200"),
        ({"n_pcs": 201}, "from 0 to 200, not “201”"),
        ({"n_genes": 2.5}, "whole number"),
        ({"cofactor": "nan"}, "must be a number from 0 up"),
        ({"min_counts": None}, "must be a number"),
        ({"log": "perhaps"}, "true or false"),
        ({"unticked": "CD3"}, "list of names"),
        ({"kind": "rna"}, "kind must be one of counts, logged"),
        ({"n_pc": 3}, "no step setting “n_pc”.*n_pcs"),
    ],
)
def test_a_bad_setting_is_refused_in_our_own_words(change, sentence):
    for attempt in Recipe().but, Recipe, lambda **given: Recipe.model_validate(given):
        with pytest.raises(UserError, match=sentence):
            attempt(**change)


@pytest.mark.parametrize(
    "guess", [{"matrix": "raw"}, {"matrix": "obsm/X"}, {"modality": "atac"}, {"kind": "rna"}]
)
def test_a_guess_that_the_file_cannot_meet_is_refused(guess):
    with pytest.raises(UserError, match=next(iter(guess.values()))):
        suggest(data.counts(20), **guess)


def test_the_two_scalings_exclude_each_other():
    recipe = Recipe(scale=True).changed("percentile", True)
    assert recipe == Recipe(percentile=True)
    assert recipe.changed("scale", "true") == Recipe(scale=True)
    assert recipe.changed("scale", "false") == recipe


def test_counts_have_filters_with_histograms_and_then_their_steps():
    adata = data.counts()
    shown = controls(adata, suggest(adata).but(min_genes=30))
    assert [(box.name, box.section) for box in shown] == [
        *((name, "cells") for name in ("min_counts", "min_genes", "max_mito")),
        *(
            (name, "steps")
            for name in ("normalise", "log", "n_genes", "scale", "n_pcs", "trim_pcs")
        ),
    ]
    assert [(box.measure.cut, box.measure.log) for box in shown[:3]] == [
        (None, True),
        (30, True),
        (None, False),
    ]
    np.testing.assert_array_equal(shown[0].measure.values, np.ravel(adata.X.sum(axis=1)))
    assert "max_mito" not in [box.name for box in controls(adata[:, :100], suggest(adata))]


def test_cytometry_has_controls_of_its_own():
    panel = simulations.cytometry_panel(100)
    shown = [(box.name, box.value) for box in controls(panel, suggest(panel))]
    assert shown == [
        ("cofactor", 5),
        ("percentile", False),
        ("n_genes", 0),
        ("scale", False),
        ("n_pcs", 0),
    ]


def test_a_step_added_as_the_docs_say(tmp_path, monkeypatch):
    adata = data.counts(60, 40)
    adata.var_names = ["RPL13", "Rps4x", "RPS6KA1", *adata.var_names[3:]]
    earlier = suggest(adata)
    saved = earlier.model_dump(mode="json")
    before = preprocess(adata, earlier)
    install_step(tmp_path, monkeypatch)

    assert Recipe.model_validate(saved) == earlier
    assert preprocess(adata, earlier).steps == before.steps
    [box] = [box for box in controls(adata, earlier) if box.label == "Leave out ribosomal genes"]
    assert box.value is False
    work = Work(recipe=earlier.changed(box.name, True))
    setting = import_module("sciviz_dash.steps.ribosomal").WithoutRibosomal.no_ribosomal
    assert (earlier.value_of(setting), work.recipe.value_of(setting)) == (False, True)
    assert work.recipe.no_ribosomal is True
    features = preprocess(adata, Work.model_validate_json(work.model_dump_json()).recipe)
    assert set(before.names) - set(features.chosen_names) == {"RPL13", "Rps4x"}
    assert "Leave out 2 ribosomal genes" in features.steps
    np.testing.assert_allclose(project(features, adata).spaces.reduced, features.spaces.reduced)


class CentreClasses(Step):
    stage = Stage.REDUCE
    sees_labels = True
    places_new_cells = False
    centre_classes = Setting("Centre each class", False)

    def fit(self, data):
        values = matrices.dense(data.block.values)
        means = np.array([values[data.labels == code].mean(axis=0) for code in range(3)])
        return replace(data, reduced=values - means[data.labels])

    def describe(self):
        return ["Centre each class"]


def test_a_step_declares_that_it_sees_labels_and_cannot_place_cells(monkeypatch):
    monkeypatch.setattr(catalogue, "STEPS", [*catalogue.STEPS, CentreClasses])
    adata = data.counts(60, 40)
    codes = adata.obs["cell_type"].cat.codes.to_numpy()
    recipe = suggest(adata).but(centre_classes=True)
    assert recipe.sees_labels and not suggest(adata).sees_labels
    features = preprocess(adata, recipe, cells=np.arange(60) > 9, labels=codes)
    centre = features.spaces.reduced[codes[features.rows] == 1].mean(axis=0)
    np.testing.assert_allclose(centre, 0, atol=1e-5)
    with pytest.raises(UserError, match="needs labels"):
        preprocess(adata, recipe)
    with pytest.raises(UserError, match="cannot be placed after “Centre each class”"):
        project(features, adata)
