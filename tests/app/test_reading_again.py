"""Stored work follows its cells' ids, when a later release reads a file with other cells."""

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.session.commands import labels, works
from sciviz_dash.session.registry import Registry
from tests import data
from tests.user import User


def reading_only(monkeypatch, rows, *, renumbering=False):
    """Stand in for a release whose reader gives these rows of a file."""
    monkeypatch.undo()
    read = sv.io.read

    def reader(*arguments, **options):
        adata = read(*arguments, **options)[rows].copy()
        if renumbering:
            adata.obs_names = [str(number) for number in range(adata.n_obs)]
        return adata

    monkeypatch.setattr(sv.io, "read", reader)


@pytest.mark.parametrize("seed", range(3))
def test_labels_gates_and_panels_stay_with_their_cells(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    reading_only(monkeypatch, np.sort(rng.permutation(150)[:140]))
    work = sv.open(data.saved(data.table(), tmp_path / "panel.csv"), quiet=True)
    mine = work.labels.index[::7]
    work.name_cells(mine, "Mine")
    work.gate("Chosen", cells=work.labels.index[::5])
    work.figure.add("picture", card="sspca")
    before = work.to_anndata().obs
    work.save(tmp_path / "work.sciviz")

    reading_only(monkeypatch, rng.permutation(150)[:135])
    later = sv.open(tmp_path / "work.sciviz", quiet=True)
    after = later.to_anndata().obs
    both = after.index.intersection(before.index)
    new = after.index.difference(before.index)
    columns = ["label (edited)", "in gate Chosen"]
    pd.testing.assert_frame_equal(after.loc[both, columns], before.loc[both, columns])
    assert len(new) and after.loc[new, "label (edited)"].isna().all()
    assert f"No longer read: {len(before) - len(both)} cells" in " ".join(later.messages)
    assert f"label or gate of yours: {len(new)} cells" in " ".join(later.messages)
    later.figure.save(tmp_path / "figure.svg")
    assert "Mine" in (tmp_path / "figure.svg").read_text("utf-8")


def test_the_files_own_labels_cover_the_new_cells(tmp_path, monkeypatch):
    reading_only(monkeypatch, slice(100))
    sv.open(data.saved(data.table(), tmp_path / "panel.csv"), quiet=True).save(
        tmp_path / "a.sciviz"
    )
    reading_only(monkeypatch, slice(None))
    assert list(sv.open(tmp_path / "a.sciviz", quiet=True).labels) == list(data.table()["label"])


def test_work_in_a_storage_folder_follows_its_cells_and_its_ids_go_with_it(counts, monkeypatch):
    counts.select("NK").do(labels.name_selection("Mine"))
    reading_only(monkeypatch, slice(None, 9, -1))
    folder = counts.registry.options.folder
    again = User(Registry(folder))
    assert again.names == counts.names[:9:-1] and "matched to its cells by id" in again.notice
    again.attempt(works.delete_work(again.state.id))
    assert not list(folder.rglob("cells~*"))
    again.registry.close()


def test_cells_that_are_only_numbered_are_not_matched(tmp_path, monkeypatch):
    reading_only(monkeypatch, slice(None), renumbering=True)
    sv.open(data.saved(data.table(), tmp_path / "panel.csv"), quiet=True).save(
        tmp_path / "a.sciviz"
    )
    reading_only(monkeypatch, slice(3, None), renumbering=True)
    with pytest.raises(sv.UserError, match="do not match"):
        sv.open(tmp_path / "a.sciviz")
