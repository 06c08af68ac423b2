"""A work in Python: what it opens, what it says, what it refuses and what it gives."""

import inspect
import re
import threading

import anndata
import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.api.figure import Figure
from sciviz_dash.api.sharing import OneWork
from sciviz_dash.session.commands import cards, labels, works
from sciviz_dash.steps.recipe import Recipe
from tests import data
from tests.user import User


def test_files_open_as_they_do_on_the_page(user, donors_files):
    paths, _ = donors_files
    work = sv.open(paths)
    user.upload(*paths)
    assert work.recipe == user.state.recipe and work.recipe.integrate
    assert list(work.labels) == user.names and work.labels.name == "Clusters"
    assert list(work.labels.index) == list(user.adata.obs_names)


def test_a_sheet_counts_alike_however_it_is_given(donors_files):
    (*files, sheet), _ = donors_files
    together = sv.open([*files, sheet])
    later = sv.open(files)
    later.add_sheet(pd.read_csv(sheet))
    for other in (later, sv.open(files, sample_sheet=sheet)):
        pd.testing.assert_frame_equal(other.samples, together.samples)
        pd.testing.assert_series_equal(other.labels, together.labels)


def test_a_folder_keeps_its_conditions(tmp_path):
    data.blood_tubes(tmp_path / "tubes")
    samples = sv.open(tmp_path / "tubes").samples
    assert samples["condition"].tolist() == ["ctrl"] * 3 + ["stim"] * 3


def test_an_anndata_is_copied_and_never_changed():
    adata = data.counts()
    adata.obs["mixed"] = [None, "a", 3] * 100
    adata.uns["model"] = object()
    before = adata.copy()
    work = sv.open(adata)
    assert "“model”" in work.messages[0]
    expected = work.values("MS4A1")
    adata.X.data[:] = 1
    work.set_limits(min_genes=2)
    pd.testing.assert_frame_equal(work.values("ms4a1"), expected)
    pd.testing.assert_frame_equal(adata.obs, before.obs)

    work.to_anndata().X.data[:] = 0
    picture = work.embed("pca")
    picture.iloc[:] = 0
    assert (work.to_anndata().X != before.X).nnz == 0 and work.embed("pca").to_numpy().any()


def test_saved_work_opens_here_and_on_the_page(work, user, tmp_path):
    work.rename({"B": "B cell"})
    picture = work.embed("sspca", lam=0.3)
    work.save(tmp_path / "a.sciviz")
    again = sv.open(tmp_path / "a.sciviz")
    pd.testing.assert_series_equal(again.labels, work.labels)
    pd.testing.assert_frame_equal(again.embed("sspca"), picture)
    np.testing.assert_array_equal(user.upload(tmp_path / "a.sciviz").coordinates(), picture)
    with pytest.raises(sv.UserError, match="takes no options"):
        sv.open(tmp_path / "a.sciviz", label="donor")


def test_a_file_that_changed_is_not_saved_in_the_place_of_the_original(work, counts_file, tmp_path):
    with pytest.raises(sv.UserError, match="would be overwritten"):
        work.write_h5ad(counts_file)
    data.saved(data.counts(seed=1), counts_file)
    with pytest.raises(sv.UserError, match="has been changed"):
        work.save(tmp_path / "a.sciviz")
    assert not (tmp_path / "a.sciviz").exists()


def test_the_pages_messages_are_printed_and_kept(work, capsys):
    work.embed("pca")
    work.set_limits(min_counts=200)
    work.re_embed("T")
    printed = capsys.readouterr().err.splitlines()
    assert printed == work.messages
    for words in ("PCA took the place of tPCA", "under 200 counts", "clustered afresh"):
        assert any(words in line for line in printed), words


def test_a_question_can_be_answered(tmp_path, capsys):
    paths = []
    for number in range(2):
        adata = data.counts(seed=number)
        adata.obs = pd.DataFrame(index=adata.obs_names)
        adata.X = adata.X.multiply(1 + 5 * number * (np.arange(240) % 3 == 0)).tocsr()
        paths.append(data.saved(adata, tmp_path / f"s{number}.h5ad"))
    work = sv.open(paths)
    assert "work.answer('Yes: correct by sample')" in capsys.readouterr().err
    assert work.labels.nunique() == 6
    work.answer("Yes: correct by sample")
    assert (work.questions, work.labels.nunique()) == ({}, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda work: work.rename({"B": "b", "Mono": "m"}), "no class “Mono”.*“B”, “NK”, “T”"),
        (lambda work: work.rename({"B": " "}), "Type a name"),
        (lambda work: work.rename(["B"]), "Give a dict"),
        (lambda work: work.unlabel("B", "NK", "T"), "the only group"),
        (lambda work: work.recolour({"B": "bleu"}), "not a colour"),
        (lambda work: work.use_labels("type"), "no column “type”.*“cell_type”"),
        (lambda work: work.name_cells(["c1", "x"], "A"), "lacks 1 cell.*“x”"),
        (lambda work: work.name_cells([True, False], "A"), "2 booleans.*300 cells"),
        (lambda work: work.set_labels({"A": ["c1"], "B": ["c1"]}), "in another class too"),
        (lambda work: work.embed("umop"), "no method “umop”.*umap"),
        (lambda work: work.embed("pca", w=1), "PCA has no parameter “w”"),
        (lambda work: work.embed("supcpm", w=2), "from 0 to"),
        (lambda work: work.embed(7), r"no card 7.*0 \(sspca\)"),
        (lambda work: work.embed(dimensions=0), "from 1 to 100"),
        (lambda work: work.embed("stored"), "holds no embedding"),
        (lambda work: work.loadings("supcpm"), "has no loadings"),
        (lambda work: work.cluster(-1), "must be above 0"),
        (lambda work: work.cluster(n_clusters=3, expect=[120, 100, 80]), "may not fit"),
        (lambda work: work.cluster(1, n_clusters=3), "not both"),
        (lambda work: work.set_design(patient="donor"), "no role “patient”.*“donor”"),
        (lambda work: work.set_sample("d9", condition="x"), "no sample “d9”.*“d0”"),
        (lambda work: work.set_limits(mito=5), "no limit “mito”.*“max_mito”"),
        (lambda work: work.set_limits(min_counts=1e9), "cells"),
        (lambda work: work.set_steps(genes=5), "no step setting “genes”"),
        (lambda work: work.correct_batches("lane"), "no column “lane”"),
        (lambda work: work.gate("A", "MS4A1"), "needs two features"),
        (lambda work: work.gate("A", "MS4A1", "GENE1", corners=[1, 2]), "three or more pairs"),
        (lambda work: work.gate("A", "MS4A1", "GENE1", x_range=(900, None)), "MS4A1 runs from 0"),
        (lambda work: work.gate("A", cells=["c1"], within="B"), "no gate “B”. There are none"),
        (lambda work: work.colour_by("MS4A"), "Did you mean MS4A1"),
        (lambda work: work.compare(within="gates"), "no gates"),
        (lambda work: work.compare(("a", "b")), "no condition “a”"),
        (lambda work: work.accept_names(), "Give a list of markers"),
        (lambda work: work.table("genes"), "no table “genes”.*“changes”"),
        (lambda work: work.save("a.zip"), "must end in .sciviz"),
        (lambda work: work.figure.add("volcano"), "no exhibit “volcano”.*changes"),
        (lambda work: work.figure.add("loadings", "supcpm"), "has no “loadings”"),
        (lambda work: work.figure.add("shares"), "two conditions"),
        (lambda work: work.figure.add("sspca", width=5), "sixths"),
        (lambda work: work.figure.add("sspca", colour="x"), "no option “colour”.*colouring"),
        (lambda work: work.figure.remove("a"), "no panel “a”"),
        (lambda work: work.figure.save("a.pdf"), "no panels yet"),
        (lambda work: work.answer("Yes"), "There are none"),
        (lambda work: work.undo(), "nothing to undo"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(work, call, message):
    before = work._driver.state
    with pytest.raises(sv.UserError, match=message):
        call(work)
    assert work._driver.state is before and work.messages == []


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("absent.h5ad", {}, "no file or folder absent.h5ad"),
        ([], {}, "No file"),
        (np.ones((3, 3)), {}, "not ndarray"),
        (None, {"example": "liver"}, "no example “liver”.*“blood”"),
        (data.table(), {"rows": "genes"}, "no reading option “rows”"),
        (data.table(), {"steps": "log"}, "as a dict"),
        (data.table(), {"label": "type"}, "no column “type”"),
    ],
)
def test_what_cannot_be_opened_is_explained(given, options, message):
    with pytest.raises(sv.UserError, match=message):
        sv.open(given, **options)


def test_a_call_is_one_undo_step(work):
    work.rename({"B": "Lymphocyte", "NK": "Lymphocyte", "T": "T cell"})
    assert list(work.classes["cells"].items()) == [("Lymphocyte", 200), ("T cell", 100)]
    work.undo()
    assert list(work.classes.index) == ["B", "NK", "T"]
    work.redo()
    work.rename({"Lymphocyte": "T cell", "T cell": "Lymphocyte"})
    assert work.labels["c2"] == "Lymphocyte" and work.labels["c0"] == "T cell"


def test_classes_may_be_numbers_and_may_come_in_a_list():
    adata = data.counts()
    adata.obs["group"] = np.arange(300) % 3
    work = sv.open(adata, label="group")
    assert work.markers(0, versus=1).index[0] in adata.var_names[:10]
    work.figure.add("class_picture", marked=np.int64(1))
    work.re_embed([0, 1])
    assert list(work.classes.index) == ["0", "1"]


def test_cells_may_be_given_in_any_usual_way(work):
    work.set_limits(min_counts=200)
    in_use = work.labels.index
    wanted = in_use[[0, 5]]
    whole_file = data.counts().obs_names.isin(wanted)
    shuffled = pd.Series(in_use.isin(wanted), in_use)[::-1]
    for cells in (wanted, list(wanted), set(wanted), in_use.isin(wanted), whole_file, shuffled):
        work.select(cells)
        assert list(work.selection) == list(wanted)


def test_names_are_suggested_and_accepted(work):
    truth = work.labels
    work.cluster(n_clusters=3)
    lists = {"B": ["MS4A1", "GENE1"], "NK": ["GENE10", "GENE11"], "T": ["GENE20", "GENE21"]}
    assert work.suggest_names(lists)["sure"].all()
    work.accept_names()
    assert list(work.labels) == list(truth)
    assert set(work.markers("NK").index[:10]) == {f"GENE{number}" for number in range(10, 20)}
    assert "adjusted_p" not in work.markers("NK", versus="T")
    assert list(work.support()["support"]) == ["✓ Distinct"] * 3


def test_a_column_of_markers_can_be_given_another_role(work):
    markers = ["MS4A1, GENE1, GENE2", "GENE10, GENE11, GENE12"]
    lists = pd.DataFrame({"type": ["x", "y"], "markers": markers, "other": ["b", "nk"]})
    assert list(work.suggest_names(lists)["suggestion"])[:2] == ["x", "y"]
    chosen = work.suggest_names(columns={"type": "unused", "other": "types"})
    assert list(chosen["suggestion"])[:2] == ["b", "nk"]


def test_labels_from_elsewhere_go_by_cell_id(work):
    given = pd.Series(["y", "x", "y", None], ["c7", "c3", "c1", "c0"], name="cell_type")
    work.set_labels(given)
    assert work.labels.dropna().to_dict() == {"c1": "y", "c3": "x", "c7": "y"}
    assert work.predict_labels().notna().all()
    work.use_labels("cell_type")
    assert list(work.classes.index) == ["B", "NK", "T"]


def test_a_card_takes_all_that_its_menu_has(work):
    assert work.embed("hsslda", size=3, dimensions=2, pinned=["ms4a1"]).shape == (300, 2)
    assert "MS4A1" in work.loadings("hsslda").index and len(work.loadings("hsslda")) == 3
    work.chain("kernel_pca", "hsslda")
    assert "Kernel PCA on HSS-LDA" in list(work.cards["title"])
    work.embed("sspca", fit_on=work.labels.index[:150])
    assert "Fitted on 150 cells; 150 more were placed." in work.messages
    work.hold_out("cells")
    assert work.verdict("sspca", fit_on="all").text.count("on random cells")
    assert work.scores().loc["Held-out accuracy"].min() > 0.9
    assert "best" in work.best_picture()


@pytest.mark.slow
def test_a_card_is_tuned(work):
    found = work.tune("sspca", "lam")
    assert found["best"].sum() == 1 and found["recall"].between(0, 1).all()


def test_the_page_and_python_edit_one_work(work):
    user = User(OneWork(work))
    user.do(labels.rename_class(user.class_id("B"), "From the page"))
    assert "From the page" in set(work.labels)
    user.select("NK")
    assert len(work.selection) == 100

    work.rename({"T": "From Python"})
    # The page has not drawn that yet, so an order that relies on the labels is refused.
    assert "changed the selection or the labels" in user.attempt(labels.name_selection("A")).notice
    assert "From Python" in user.settle().text("legend")
    user.do(works.undo())
    assert "From Python" not in set(work.labels)


def test_a_change_on_the_page_during_a_long_call_is_neither_held_up_nor_lost(counts_file):
    interruptions = []

    def progress(fraction, message):
        if interruptions and message == "Clustering":
            interruption = interruptions.pop()
            interruption.start()
            interruption.join(20)
            assert not interruption.is_alive()

    work = sv.open(counts_file, progress=progress)
    user = User(OneWork(work))
    change = cards.set_parameter(0, "lam", 0.25)
    interruptions.append(threading.Thread(target=user.do, args=[change]))
    work.cluster(n_clusters=2)
    assert not interruptions
    assert (user.state.card(0).values["lam"], work.labels.nunique()) == (0.25, 2)


def test_the_h5ad_holds_all_that_was_computed(donors_files, tmp_path):
    work = sv.open(donors_files[0])
    work.set_limits(min_counts=float(work.quality()["Counts"].quantile(0.1)))
    work.rename({"Cluster 1": "A/B"})
    x, y = work.markers("A/B").index[:2]
    work.gate("high/low", x, y, x_range=(1, None))
    work.set_cards("sspca", "hsslda")
    compared = work.compare()
    work.write_h5ad(tmp_path / "all.h5ad")
    adata = anndata.read_h5ad(tmp_path / "all.h5ad")
    used = adata[adata.obs["in use"]]

    assert list(used.obs_names) == list(work.labels.index) and used.n_obs < adata.n_obs
    np.testing.assert_allclose(adata.obs["total_counts"], np.ravel(adata.X.sum(axis=1)))
    assert adata.obs["doublet_score"].between(0, 1).all()
    plain = sv.preprocess(adata, work.recipe.uncorrected).spaces.reduced
    np.testing.assert_allclose(used.obsm["X_pca"], plain, atol=1e-3)
    assert used.obsm["X_pca_harmony"].shape == plain.shape
    assert not np.allclose(used.obsm["X_pca_harmony"], plain, atol=0.1)
    np.testing.assert_array_equal(used.obsm["X_sspca"], work.embed("sspca"))
    assert list(adata.uns["sciviz_views"]["X_hsslda"]["markers"]) == list(work.loadings().index)
    assert list(adata.uns["Clusters (edited)_colors"]) == list(work.classes["colour"])
    assert used.obs["in gate high_low"].equals(work.values(x)[x].rename_axis(None) > 1)

    record = adata.uns["sciviz_analysis"]
    assert record["gates"]["0"]["name"] == "high/low" and record["design"]["batch"] == "batch"
    np.testing.assert_allclose(record["changes"]["p_value"], compared.features["p_value"])
    np.testing.assert_allclose(record["abundance"]["effect"], compared.abundance["effect"])
    assert set(work.to_anndata().obsm) == set(adata.obsm)
    assert list(sv.open(tmp_path / "all.h5ad").labels.dropna()) == list(work.labels)


def public_functions():
    members = {f"Work.{name}": own for name, own in inspect.getmembers(sv.Work) if name[0] != "_"}
    members |= {f"Figure.{n}": own for n, own in inspect.getmembers(Figure) if n[0] != "_"}
    for module, names in (sv, dir(sv)), (sv.tl, sv.tl.__all__), (sv.metrics, sv.metrics.__all__):
        named = {name: getattr(module, name) for name in names}
        members |= {name: own for name, own in named.items() if inspect.isfunction(own)}
    members |= {"ReadError": sv.ReadError, "Recipe.but": Recipe.but}
    for kind in sv.SSPCA, sv.SupCPM, sv.HSSLDA, sv.TopologicalPCA:
        members[kind.__name__] = kind
        for name, own in inspect.getmembers(kind, inspect.isfunction):
            if name[0] != "_" and own.__module__.startswith("sciviz_dash"):
                members[own.__qualname__] = own
    return members


@pytest.mark.parametrize(("name", "function"), public_functions().items())
def test_every_public_name_documents_its_parameters_and_results(name, function):
    text = inspect.getdoc(function)
    assert text
    if isinstance(function, property):
        return
    signature = inspect.signature(function)
    headings = re.findall(r"^[*\w, ]+$", text, re.M)
    documented = {word for line in headings for word in re.findall(r"\w+", line)}
    assert set(signature.parameters) - {"self"} <= documented
    assert ("Returns" in documented) == (signature.return_annotation is not None)


def test_a_small_gate_can_be_entered_while_batches_are_corrected(work):
    work.correct_batches("donor")
    work.gate("Few", cells=["c0", "c1", "c3", "c4", "c6", "c7", "c9", "c10"])
    work.enter_gate("Few")
    assert len(work.labels) == 8 and "these cells are too few" in work.messages[-1]


def test_labels_drawn_by_hand_answer_to_their_name_in_older_scripts_too(work):
    work.use_labels(None)
    work.name_cells(["c1", "c2"], "Mine")
    work.use_labels(None)
    work.use_labels("My classes")
    assert work.labels.name == "My labels"
