"""Which results of work that an earlier release saved are now different, as a default was wrong."""

from sciviz_dash.analysis.pairing import Pairing
from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.methods.linear import is_fitted_on_a_sample
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Results
from sciviz_dash.session.state import State
from sciviz_dash.steps.kinds import COUNTED

_FIRST_CORRECTED_FORMAT = 3
_FIRST_FORMAT_OF_ATLASES = 4


def changed_results(results: Results, state: State, saved_format: int) -> str | None:
    """Say which corrections bear on this work, or give None if none does."""
    if saved_format >= _FIRST_FORMAT_OF_ATLASES:
        return None
    data_set = results.need(dataset(state.source))
    is_corrected = saved_format >= _FIRST_CORRECTED_FORMAT
    changes = [] if is_corrected else _corrections(data_set, state, saved_format)
    if state.recipe.n_pcs and is_fitted_on_a_sample(*data_set.adata.shape):
        changes.append("among so many cells, the principal components now look for rare types")
    if not changes:
        return None
    return (
        "An earlier release saved this work. Your labels, gates and panels are as you left them, "
        f"but some results may differ: {'; '.join(changes)}."
    )


def _corrections(data_set: Dataset, state: State, saved_format: int) -> list[str]:
    study = data_set.study
    labels = state.labels
    recipe = state.recipe
    changes = []
    # Format 1 is from before Compare.
    if saved_format == 2 and len(study.values("condition")) > 1:
        changes.append(
            "Compare marks fewer false changes, counts donors more strictly, and puts a reference "
            "condition first"
        )
    if labels and labels.derived:
        changes.append("clusters along a path, or that differ only in depth, no longer pass")
    if labels and labels.of_samples and Pairing.of(labels.codes, study.codes("donor")):
        changes.append("paired conditions are judged within each donor")
    knew_mitochondria = data_set.adata.var_names.str.upper().str.startswith("MT-").any()
    if recipe.max_mito < 100 and not (knew_mitochondria and recipe.kind in COUNTED):
        changes.append("your limit on mitochondrial counts now finds those genes under more names")
    if any(card.method == "tpca" and card.values["beta"] for card in state.cards):
        changes.append("tPCA's sparse picture no longer depends on rounding")
    if any(card.values.get("metric") == "pce" for card in state.cards):
        changes.append("pixel entropy no longer piles the cells on one dot")
    if labels:
        changes.append(
            "the score of all features now counts a discriminant, and a picture that draws more "
            "than holds up says so"
        )
    if saved_format == 2 and len(study.values("condition")) > 2:
        changes.append("two conditions are compared in a model of all of them")
    return changes
