"""What the screen calls a set of labels' groups, and a data set's features."""

import re
from collections.abc import Sequence
from typing import Self

from sciviz_dash.dataset.design import role_of_name, unedited_name
from sciviz_dash.io.annotations import plain


class Noun(str):
    """A singular noun, which goes into a sentence as it is and knows its other forms."""

    __slots__ = ()

    @property
    def plural(self) -> str:
        return f"{self}es" if self.endswith("ch") else f"{self}s"

    def counted(self, number: int) -> str:
        """Write a number with the noun, such as "1 cluster" or "8 clusters"."""
        return f"{number:,} {self if number == 1 else self.plural}"

    def capitalize(self) -> Self:
        return type(self)(super().capitalize())


GROUP = Noun("group")
CLUSTER = Noun("cluster")
CELL_TYPE = Noun("cell type")

_CLUSTERS = re.compile(r"cluster|leiden|louvain|k_?means|snn_res|phenograph|flowsom")
_TYPES = re.compile(r"cell_?type|annot|lineage|ontology|(^|_)(type|populations?)s?($|_)")
_NAME_OF_A_TYPE = re.compile(r"\bcells?\b|cyte|blast|phage|neuron|\bCD\d", re.IGNORECASE)
_UNNAMED = re.compile(r"((sub-|meta)?cluster|mc|c)?[ _]?\d[\d.,]*", re.IGNORECASE)


def noun_of_labels(name: str, classes: Sequence[str], *, of_samples: bool) -> Noun:
    """Choose the word for one class of these labels, from their name and their classes' names.

    Clusters become cell types once every one of them has been given a name.
    """
    key = plain(unedited_name(name))
    if _TYPES.search(key) and not of_samples:
        return CELL_TYPE
    if _CLUSTERS.search(key):
        return CLUSTER if any(map(_UNNAMED.fullmatch, classes)) else CELL_TYPE
    if key == "gates":
        return Noun("gate")
    if role := role_of_name(key):
        return Noun(role)
    n_types = sum(bool(_NAME_OF_A_TYPE.search(own)) for own in classes)
    return CELL_TYPE if 3 * n_types > len(classes) and not of_samples else GROUP
