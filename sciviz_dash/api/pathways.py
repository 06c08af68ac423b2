"""The gene sets that comparisons test."""

from collections.abc import Sequence

from sciviz_dash.api.driver import Step
from sciviz_dash.api.files import OneOrMore
from sciviz_dash.api.part import Part
from sciviz_dash.session.commands import pathways as commands


class WithPathways(Part):
    def set_pathways(
        self, files: OneOrMore | None = None, *, genes: Sequence[str] | str | None = None
    ) -> None:
        """Keep gene sets with the work, for its comparisons, figure and report.

        What you leave out stays as it was, and an empty list takes it away.

        Parameters
        ----------
        files
            One or more GMT files, or a dict of each set's genes.
        genes
            A list of genes, which is tested as one more set.
        """
        steps: list[Step] = []
        if isinstance(files, list | tuple) and not files:
            steps.append(commands.remove_pathway_files())
        elif files is not None:
            steps.append(commands.use_pathway_files(self._driver.files(files)))
        if genes is not None:
            steps.append(commands.paste_gene_list(as_pasted(genes)))
        self._driver.do(*steps)


def as_pasted(genes: Sequence[str] | str) -> str:
    """Write a list of genes as a user would paste it."""
    return genes if isinstance(genes, str) else ", ".join(map(str, genes))
