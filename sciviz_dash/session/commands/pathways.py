"""The gene sets that Compare tests, and which of its two uses a dropped GMT file is put to."""

from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.pathways import OfPathway, all_pathways
from sciviz_dash.io.errors import counted
from sciviz_dash.io.marker_columns import split_genes
from sciviz_dash.queries import pathways as queries
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.pathways import GeneSets
from sciviz_dash.queries.views import File, MarkerFile
from sciviz_dash.session import restoring
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cell_types import guided_by
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command


def take_gene_sets(turn: Turn, files: tuple[File, ...]) -> None:
    """Use dropped GMT files as pathways, or one as the markers of cell types.

    Sets that are named as pathways are taken for such in any view, and so is any set in Compare.
    """
    source = turn.state.source
    turn.need(restoring.intact(source, files))
    task = turn.screen.task
    by_size_too = task != "types" and _has_conditions(turn)
    first, *others = files
    if others or task == "compare" or turn.need(queries.are_pathways(source, first, by_size_too)):
        naming = (("Suggest names from it instead", _name_instead(first, turn.state.pathways)),)
        _use_files(turn, files, () if others else naming)
    else:
        _suggest_names(turn, first, turn.state.pathways)


@command("work", "Reading")
def use_pathway_files(turn: Turn, files: tuple[File, ...]) -> None:
    """Test the sets in these files, in place of any earlier ones. A pasted list stays."""
    turn.need(restoring.intact(turn.state.source, files))
    _use_files(turn, files, ())


@command("work")
def remove_pathway_files(turn: Turn) -> None:
    turn.commit(turn.state.but(pathways=turn.state.pathways.but(files=())))


@command("work")
def paste_gene_list(turn: Turn, text: str) -> None:
    """Test the genes that a text names, as one more set. No text takes that set away."""
    genes = tuple(dict.fromkeys(split_genes(text)))
    absent: tuple[str, ...] = ()
    if genes:
        absent = turn.need(queries.matched_sets(turn.state.source, GeneSets(genes=genes))).unmatched
    turn.commit(turn.state.but(pathways=turn.state.pathways.but(genes=genes)))
    turn.show(compared_pathway=queries.LISTED if genes else None, compared_class=None)
    if absent:
        words = f"Not in this data, so left out: {first_few(list(absent))}."
        turn.tab.notify(Notice(words, "question"))


@command("screen")
def choose_pathway(turn: Turn, in_class: tuple[str, str]) -> None:
    """Show one class and pathway, by their names."""
    class_name, pathway = in_class
    turn.show(compared_class=class_name, compared_pathway=pathway, compared_feature=None)


@command("work")
def find_pathway(turn: Turn, text: str) -> None:
    """Show the surest pathway whose name has all of these words, in the class where it is so."""
    tests = all_pathways(turn).tests
    for word in text.split():
        tests = tests[tests["pathway"].str.contains(word, case=False, regex=False)]
    if tests.empty:
        raise UserError(f"No pathway that was tested has “{text}” in its name.")
    turn.show(compared_class=tests["class"].iloc[0], compared_pathway=tests["pathway"].iloc[0])


@command("work")
def show_gene(turn: Turn, name: str) -> None:
    """Turn from a pathway to one of the genes in its volcano."""
    subject = subject_for(turn, ask_for("pathway_genes"))
    assert isinstance(subject, OfPathway)
    turn.show(compared_class=subject.class_name(turn), compared_feature=name)
    turn.tab.screen = turn.tab.screen.with_tab("genes")


@command("work", "Reading")
def _name_instead(turn: Turn, file: File, earlier: GeneSets) -> None:
    """Suggest names from a file that was taken for pathways, and put the `earlier` ones back."""
    _suggest_names(turn, file, earlier)


def _use_files(
    turn: Turn, files: tuple[File, ...], answers: tuple[tuple[str, Command], ...]
) -> None:
    given = GeneSets(files=files)
    sets = turn.need(queries.matched_sets(turn.state.source, given))
    turn.commit(turn.state.but(pathways=turn.state.pathways.but(files=files)))
    words = f"Read {counted(len(sets.names), 'gene set')}. {sets.in_words}"
    if _has_conditions(turn):
        turn.show(task="compare", has_compared=True, drawer=None, compared_pathway=None)
        turn.tab.screen = turn.tab.screen.with_tab("pathways")
    else:
        words += " Compare will test them once the samples have two conditions."
    turn.tab.notify(Notice(words, "info", answers))


def _suggest_names(turn: Turn, file: File, pathways: GeneSets) -> None:
    turn.commit(guided_by(turn, MarkerFile(**dict(file))).but(pathways=pathways))
    turn.show(task="types", drawer=None)


def _has_conditions(turn: Turn) -> bool:
    return len(turn.need(dataset(turn.state.source)).study.values("condition")) > 1
