"""What a shared file holds of the user's data. The page lists just this before it is written."""

import re
from dataclasses import dataclass

import pandas as pd

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.basis import study_settings
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.cell_types import feature_columns
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.session.context import Context
from sciviz_dash.session.share_wish import MOST_GENES, ShareWish

_LARGEST_PANEL = 300
_WITHHELD = "(name withheld)"


@dataclass(frozen=True)
class Holdings:
    """A wish as it comes out for one piece of work.

    The `labels` in use always go in, since the pictures and verdicts rest on them. `offered` are
    all other columns and sets of labels, of which the `columns` go in. `genes` are the user's own.
    `contrast` is that of Compare, if there is one and it goes in.
    """

    labels: str | None
    offered: tuple[str, ...]
    columns: tuple[str, ...]
    genes: tuple[str, ...]
    contrast: Contrast | None
    cell_ids: bool
    sample_names: bool

    @property
    def all_columns(self) -> tuple[str, ...]:
        return (self.labels, *self.columns) if self.labels else self.columns


def holdings_of(context: Context, wish: ShareWish) -> Holdings:
    """Settle what goes in. A column or a gene that the work no longer has is passed over."""
    labels = context.state.labels
    offered = offered_columns(context)
    contrast = comparison(context) if wish.compare else None
    wanted = _in_use(context, contrast) if wish.columns is None else wish.columns
    known = context.need(features(context.data)).expression.names
    return Holdings(
        labels=labels.name if labels else None,
        offered=offered,
        columns=tuple(name for name in offered if name in wanted),
        genes=tuple(gene for gene in wish.genes if gene in known),
        contrast=contrast,
        cell_ids=wish.cell_ids,
        sample_names=wish.sample_names,
    )


def offered_columns(context: Context) -> tuple[str, ...]:
    """List what cells can be coloured by, besides the labels in use."""
    state = context.state
    data_set = context.need(dataset(state.source))
    usable = {*data_set.label_columns, *data_set.adata.obs.select_dtypes("number")}
    names = [own.name for own in state.own_labels]
    names += [name for name in data_set.adata.obs if name in usable]
    in_use = state.labels and state.labels.name
    return tuple(name for name in dict.fromkeys(names) if name != in_use)


def comparison(context: Context) -> Contrast | None:
    """Give what Compare tests, or None if the study allows no comparison."""
    contrast = outcome(lambda: study_settings.contrast(context))
    return None if isinstance(contrast, Failed) else value_of(contrast)


def ticked_features(context: Context) -> pd.Index:
    """List the features, but for those that the user left out: a table's may be a patient's age."""
    names = context.need(features(context.data)).expression.names
    return names[~names.isin(context.state.recipe.unticked)]


def whole_panel(context: Context) -> list[str]:
    """List the features if they are so few that all go in, or else none."""
    names = ticked_features(context)
    return list(names) if len(names) <= _LARGEST_PANEL else []


def genes_named(context: Context, words: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """Give the genes that some words name, and the words that name none."""
    if len(words) > MOST_GENES:
        raise UserError(f"A shared file takes up to {MOST_GENES} added genes, not {len(words):,}.")
    names = context.need(features(context.data)).expression.names
    columns = context.need(feature_columns(context.data, tuple(words)))
    unknown = [word for word, column in zip(words, columns, strict=True) if column < 0]
    return tuple(dict.fromkeys(names[columns[columns >= 0]])), unknown


def conditions_named(contrast: Contrast) -> str:
    """List the values of the sheet that Compare's tables and charts show."""
    conditions = contrast.replicates["condition"].unique()
    words = f"“{contrast.column}” ({listed(conditions, 4)})"
    if contrast.between:
        groups = contrast.replicates["group"].unique()
        words += f" and “{contrast.between}” ({listed(groups, 4)})"
    return words


def names_of_samples(context: Context) -> list[str]:
    """List the names of the study's samples, donors and batches."""
    study = context.need(dataset(context.state.source)).study
    if not study.design.columns:
        return []
    names = pd.concat([study.table.index.to_series(), study.table["donor"], study.table["batch"]])
    return names.dropna().unique().tolist()


def without_names(sentence: str, names: list[str]) -> str:
    """Take these names out of a sentence, which quotes them or has them after their noun.

    A bare name is left alone, since a donor may be called "2".
    """
    present = sorted((name for name in names if name[:60] in sentence), key=len, reverse=True)
    if not present:
        return sentence
    # A quoted name is cut to its first sixty letters.
    any_name = "|".join(re.escape(part) for name in present for part in (name, name[:60]))
    after_noun = rf"\b((?i:sample|donor|batch) )(?:{any_name})(?!\w)"
    sentence = re.sub(after_noun, rf"\1{_WITHHELD}", sentence)
    return re.sub(f"“(?:{any_name})”", _WITHHELD, sentence)


def _in_use(context: Context, contrast: Contrast | None) -> set[str | None]:
    """Name the columns that the pictures are coloured or split by, and the compared conditions."""
    state = context.state
    colourings = [state.colouring, *(card.colouring for card in state.cards)]
    names = {own.name for own in colourings if own and own.kind == "column"}
    return {*names, state.style.split_by, contrast.column if contrast else None}
