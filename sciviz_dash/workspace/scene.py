"""A workspace at one moment: its state, with the results that are ready and jobs for the rest."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.tuning import Tuning
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.dataset import labels as labelling
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.annotations import label_columns
from sciviz_dash.methods.run import Run
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.projection import Projected
from sciviz_dash.workspace.findings import codes_in
from sciviz_dash.workspace.jobs import Job, Lane
from sciviz_dash.workspace.pipeline import Picture
from sciviz_dash.workspace.views import View
from sciviz_dash.workspace.workspace import Workspace


class NotReady(ValueError):
    """Something needed is still being worked out, or has failed."""

    def __init__(self, job: Job[Any]) -> None:
        super().__init__(job.error or "That is still being worked out. Try again in a moment.")
        self.job = job


def ready(job: Job[Any], patience: float = 0) -> Any:
    if not job.wait(patience) or job.error is not None:
        raise NotReady(job)
    return job.result


class Scene:
    """Anything here may raise `NotReady`. Arrays count rows of the features, unless they say."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.findings = workspace, workspace.findings
        self.state, self.screen = workspace.state, workspace.screen
        self.labels = self.state.labels
        self.data = self.state.data
        self.views = [self.state.view(card) for card in self.state.cards]

    def ask(self, lane: Lane, task: Any, *arguments: Any) -> Job[Any]:
        return self.workspace.ask(lane, task, *arguments)

    def result(self, task: Any, *arguments: Any, lane: Lane = "live") -> Any:
        """A task's result. A quick one is waited for, to spare the page a second visit."""
        job = self.ask(lane, task, *arguments)
        return ready(job, job.patience if lane == "live" else 0)

    @cached_property
    def adata(self) -> AnnData:
        return self.result(self.findings.adata, self.state.source)

    @cached_property
    def features(self) -> Features:
        return self.result(self.findings.features, self.data)

    def require_features(self) -> Features:
        """Ask this before work that needs them, so that no thread sits waiting for them."""
        return self.features

    @cached_property
    def y(self) -> np.ndarray:
        return codes_in(self.features, self.packed_labels)

    @property
    def packed_labels(self) -> bytes | None:
        return self.labels.packed if self.labels else None

    @property
    def classes(self) -> Labels:
        if self.labels is None:
            raise ValueError("This needs labels. Find clusters, or choose some under Labels.")
        return self.labels

    @cached_property
    def label_columns(self) -> list[str]:
        obs = self.adata.obs
        return self.remembered(("label columns", self.state.source), lambda: label_columns(obs))

    def column(self, name: str) -> Labels:
        adata, key = self.adata, ("column", self.state.source, name)
        return self.remembered(key, lambda: labelling.from_column(adata, name))

    def remembered(self, key: Any, compute: Any) -> Any:
        """For work that is quick, but too slow to repeat on every refresh of a large file."""
        return self.findings.caches.results.get(key, compute)

    @cached_property
    def selected(self) -> np.ndarray | None:
        if self.state.selection is None:
            return None
        mask = unpack_mask(self.state.selection)[self.features.rows]
        return mask if mask.any() else None

    def over_file(self, rows: np.ndarray) -> np.ndarray:
        """Rows of the features (numbers or a mask) as a mask over the file's cells."""
        mask = np.zeros(self.adata.n_obs, dtype=bool)
        mask[self.features.rows[rows]] = True
        return mask

    def drawn_rows(self, limit: int) -> np.ndarray:
        self.require_features()
        return self.findings.drawn_rows(self.data, self.packed_labels, limit, Run())

    def picture_job(self, view: View) -> Job[Picture]:
        self.require_features()
        return self.ask("slow" if view.entry.slow else "live", self.findings.picture, view)

    def picture(self, view: View) -> Picture:
        job = self.picture_job(view)
        return ready(job, 0 if view.entry.slow else job.patience)

    def about(self, task: Any, view: View, *arguments: Any, refits: bool = False) -> Any:
        """A background finding about a picture, asked for only once the picture is there."""
        self.picture(view)
        lane: Lane = "slow" if refits and view.entry.slow else "scores"
        return self.result(task, view, *arguments, lane=lane)

    def scores(self, index: int) -> dict[str, float | str]:
        return self.about(self.findings.scores, self.views[index], self.packed_labels)

    def held_out(self, task: Any, index: int) -> Any:
        arguments = (self.classes.packed, self.state.check, self.state.cards[index].searched)
        return self.about(task, self.views[index], *arguments, refits=True)

    def verdict(self, index: int) -> Verdict:
        return self.held_out(self.findings.verdict, index)

    def splits(self) -> list[Split]:
        self.require_features()
        arguments = (self.data, self.classes.packed, self.classes.clustering)
        return self.result(self.findings.splits, *arguments, lane="scores")

    @cached_property
    def confounder(self) -> str | None:
        """A column of files, donors or batches of which each class has just one of its own."""
        if self.labels is None or self.labels.derived or len(self.labels.classes) < 2:
            return None
        labels = self.labels
        batches = [name for name in self.label_columns if labelling.is_batch_column(name)]

        def find() -> str | None:
            for name in batches:
                pairs = pd.DataFrame({"class": labels.codes, "batch": self.column(name).codes})
                pairs = pairs[pairs["class"] >= 0].drop_duplicates()
                if pairs["class"].is_unique and pairs["batch"].is_unique:
                    return name
            return None

        return self.remembered(("confounder", self.state.source, labels.packed), find)

    @cached_property
    def selected_classes(self) -> list[int] | None:
        """The classes that make up the selection, if it is exactly some whole classes."""
        if self.selected is None or self.labels is None:
            return None
        codes = np.flatnonzero(np.bincount(self.y[self.selected] + 1)) - 1
        whole = codes.min() >= 0 and np.array_equal(np.isin(self.y, codes), self.selected)
        return codes.tolist() if whole else None

    @property
    def versus(self) -> int | None:
        classes = self.labels.classes if self.labels else ()
        return classes.index(self.screen.versus) if self.screen.versus in classes else None

    def markers(self) -> pd.DataFrame:
        """Of the selection. There are p-values only for whole classes that came with the file."""
        if self.selected is None:
            raise ValueError("Select cells first: draw a lasso, or click a class in the legend.")
        others = None if self.versus is None else pack(self.classes.codes == self.versus)
        test = self.selected_classes is not None and not self.classes.derived
        return self.result(self.findings.markers, self.data, self.state.selection, others, test)

    def cell_cycle(self) -> Any:
        self.require_features()
        state = self.state
        return self.result(self.findings.cell_cycle, self.data, state.gene_sets, state.divisions)

    def projected(self) -> Projected:
        return self.result(self.findings.projected, self.data, self.state.guest)

    def tuning(self) -> Tuning | None:
        """The sweep that the user started, while it still describes its card."""
        sweep = self.workspace.sweep
        if sweep is None or sweep.labels != self.packed_labels:
            return None
        view = self.views[sweep.card]
        if (view.data, view.method) != (sweep.view.data, sweep.view.method):
            return None
        arguments = (sweep.view, sweep.labels, sweep.names, sweep.target)
        address = self.workspace.dask_address
        return self.result(self.findings.tuning, *arguments, address, lane="sweeps")


class PatientScene(Scene):
    """The same moment, for a job: it works out each result on the spot instead of asking."""

    def __init__(self, scene: Scene, run: Run) -> None:
        self.__dict__.update(scene.__dict__)
        self._run = run

    def ask(self, lane: Lane, task: Any, *arguments: Any) -> Job[Any]:
        job = Job(lambda run: task(*arguments, self._run))
        job.execute()
        self._run.progress(0, "Working")
        return job
