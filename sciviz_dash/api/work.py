"""The whole analysis as one object, and the ways to take it away."""

from collections.abc import Sequence
from html import escape

import pandas as pd
from anndata import AnnData

from sciviz_dash.api import arguments
from sciviz_dash.api.analysis import Analysis
from sciviz_dash.api.arguments import Destination, WhichCard
from sciviz_dash.api.script.saving import save_script
from sciviz_dash.dataset.gates import titles
from sciviz_dash.errors import UserError
from sciviz_dash.exports import annotated, exporting, saving, tables, writers
from sciviz_dash.exports.report import write_report
from sciviz_dash.exports.share import holdings
from sciviz_dash.exports.share.work import write_work
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.queries.data import dataset
from sciviz_dash.records import user_values
from sciviz_dash.session import archive
from sciviz_dash.session.context import Context
from sciviz_dash.session.disk import atomically
from sciviz_dash.session.share_wish import ShareWish


class Work(Analysis):
    """A whole analysis, which can do all that the page can. `sv.open` makes one.

    Each call is one undo step, and one that fails raises `UserError` and changes nothing.
    Cells go by their ids, classes and gates by their names, and cards by their methods.
    """

    def table(self, name: str) -> pd.DataFrame:
        """Give one of the tables that the page exports.

        Parameters
        ----------
        name
            "cells" (labels and coordinates), "selection", "markers" (of the selection),
            "classes", "class markers" (of every class),
            "loadings", "scores", "second file", "samples", "quality", "abundance", "changes",
            "response", "gates" or "panel" (of markers).

        Returns
        -------
        The table. One of cells has every cell of the file, with NaN for those left out.
        """
        _, make = tables.TABLES[arguments.one_of(name, tables.TABLES, "table")]
        return make(self._driver.context).copy()

    def export(self, name: str, path: Destination) -> None:
        """Write a table as the page does, so that a spreadsheet runs none of its text.

        Parameters
        ----------
        name
            As for `table`.
        path
            A file that ends in .csv.
        """
        target = self._destination(path, ".csv")
        writers.write_csv(self.table(name), target)

    def to_anndata(self) -> AnnData:
        """Gather the data and all that was computed of it.

        Returns
        -------
        A copy of every cell of the file. `obs` gains labels, gates and measures of quality; `obsm`
        the PCs, the corrected space and the pictures; `uns` their colours and parameters, and under
        "sciviz_analysis" the steps and the tables of results.
        """
        return writers.as_given(writers.in_memory(annotated.everything(self._seen_anywhere())))

    def write_h5ad(self, path: Destination) -> None:
        """Write what `to_anndata` gives, without a copy in memory.

        Parameters
        ----------
        path
            A file that ends in .h5ad.
        """
        target = self._destination(path, ".h5ad")
        writers.write_h5ad(annotated.everything(self._seen_anywhere()), target)

    def methods(self, card: WhichCard | None = None) -> str:
        """Describe a card, and any comparison that was made, for a paper.

        Parameters
        ----------
        card
            A method that a card shows, or a card's place. By default it is the last one used.

        Returns
        -------
        A paragraph for each.
        """
        context = self._seen_anywhere()
        chosen = context.focus if card is None else arguments.card(context.state, card)
        return exporting.methods_text(context, chosen.id)

    def save(self, path: Destination, *, with_data: bool | None = None) -> None:
        """Write the work, for `sv.open` or the page.

        Parameters
        ----------
        path
            A file that ends in .sciviz.
        with_data
            Whether to copy in data files that are large, or else to leave out those and any that
            have moved or changed. By default they are copied in up to 2 GB. Work that is saved
            without its data opens wherever that can be found: where it is now, beside the saved
            file, or as in `sv.open([saved, data])`.
        """
        target = self._destination(path, archive.SUFFIX)
        context = self._seen_anywhere()
        files = self._driver.workspace.uploads
        left_out = saving.left_out(context.state, files, with_data=with_data)
        content = saving.saved_work(context, files, left_out)
        with atomically(target) as temporary, temporary.open("wb") as file:
            file.writelines(content())
        if left_out:
            files.remember(left_out)
            words = "To open it on another machine, put the data beside it."
            self._driver.tell(f"{saving.about_left_out(left_out)} {words}")

    def report(self, path: Destination) -> None:
        """Write the figure, tables, verdicts and methods as one page, for a colleague.

        Parameters
        ----------
        path
            A file that ends in .html.
        """
        target = self._destination(path, ".html")
        with atomically(target) as temporary:
            write_report(self._seen_anywhere(), temporary)

    def share(
        self,
        path: Destination,
        *,
        columns: Sequence[str] | None = None,
        genes: Sequence[str] = (),
        compare: bool = True,
        cell_ids: bool = False,
        sample_names: bool = False,
    ) -> None:
        """Write one page in which anyone can explore the cards, with no server and no network.

        Parameters
        ----------
        path
            A file that ends in .html.
        columns
            The columns to colour by, besides the labels in use. By default they are those that the
            pictures are coloured or split by, and the condition that is compared.
        genes
            Up to 100 genes to colour by, besides the markers and the changed genes.
        compare
            Whether to include Compare's tables and charts, which name the conditions.
        cell_ids
            Whether to include the cells' ids.
        sample_names
            Whether charts and verdicts may name samples, donors and batches.
        """
        target = self._destination(path, ".html")
        context = self._seen_anywhere()
        known, unknown = holdings.genes_named(context, list(map(str, arguments.several(genes))))
        if unknown:
            raise UserError(f"Not in this data: {listed(unknown)}.")
        if columns is not None:
            labels = [context.state.labels.name] if context.state.labels else []
            offered = [*labels, *holdings.offered_columns(context)]
            columns = [arguments.one_of(at, offered, "column") for at in arguments.several(columns)]
        with user_values():
            wish = ShareWish(genes=known).but(
                columns=columns, compare=compare, cell_ids=cell_ids, sample_names=sample_names
            )
        with atomically(target) as temporary:
            said = write_work(context, temporary, wish)
        self._driver.tell(" ".join(said))

    def script(self, path: Destination) -> None:
        """Write a Python script that repeats the analysis, from the files to the figure.

        Parameters
        ----------
        path
            A file that ends in .py. Any cells that were chosen by hand go in a table beside it.
        """
        target = self._destination(path, ".py")
        driver = self._driver
        save_script(self._seen_anywhere(), driver.workspace.uploads, target, driver.tell)

    def __repr__(self) -> str:
        return "\n  ".join(self._summary())

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._summary())
        return f"<strong>{title}</strong><br>{'<br>'.join(lines)}"

    def _summary(self) -> list[str]:
        context = self._driver.context
        state = context.state
        data_set = context.need(dataset(state.source))
        n_used = len(arguments.cell_ids(context))
        lines = [
            f"Work on {state.title}",
            f"{n_used:,} of {counted(data_set.adata.n_obs, 'cell')} in use, "
            f"{counted(data_set.adata.n_vars, 'feature')}, "
            f"{counted(len(data_set.study.table), 'sample')}",
            f"Steps: {'; '.join(self.steps) or 'none'}",
        ]
        if labels := state.labels:
            lines.append(f"Labels: {labels.name}, with {listed(labels.classes)}")
        if state.gates:
            lines.append(f"Gates: {listed(titles(state.gates).values())}")
        lines.append(f"Cards: {', '.join(view.title for view in context.views.values())}")
        if state.subfigures:
            lines.append(f"Figure: {counted(len(state.subfigures), 'panel')}")
        return [*lines, *self.notes, *self.questions]

    def _seen_anywhere(self) -> Context:
        """Give the context, knowing what has been looked at on any page that shows the work."""
        context = self._driver.context
        screens = [tab.screen for tab in list(self._driver.workspace.tabs.values())]
        screen = context.screen.but(
            has_compared=any(own.has_compared for own in (context.screen, *screens)),
            opened_tabs=[key for own in (context.screen, *screens) for key in own.opened_tabs],
            doublets_wanted=any(own.doublets_wanted for own in (context.screen, *screens)),
        )
        return Context(context.state, screen, context.results)
