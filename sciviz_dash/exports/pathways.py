"""The tests of pathways, as a table and in words."""

from importlib.metadata import version

import pandas as pd

from sciviz_dash.analysis.camera import FEWEST_TO_MODERATE
from sciviz_dash.analysis.gene_matching import FEWEST_GENES
from sciviz_dash.analysis.pathways import scores_by_replicate
from sciviz_dash.basis import study_settings
from sciviz_dash.exhibits.changes import all_changes
from sciviz_dash.exhibits.pathways import all_pathways
from sciviz_dash.exports.comparisons import with_model
from sciviz_dash.queries.results import Failed, outcome
from sciviz_dash.session.context import Context


def table(context: Context) -> pd.DataFrame:
    """Give each pathway's test in each class, then its score in each sample."""
    found = all_pathways(context)
    scores = {
        name: scores_by_replicate(own, found.sets)
        for name, own in all_changes(context).tested.items()
    }
    by_sample = pd.concat(scores, names=["class", "pathway"]).add_prefix("score in ")
    tests = found.tests.set_index(["class", "pathway"]).join(by_sample)
    return with_model(tests, context, "log2 counts")


def are_tested(context: Context) -> bool:
    """Tell whether the work has gene sets, and a comparison in which they can be tested."""
    if not context.state.pathways:
        return False
    return not isinstance(outcome(lambda: all_pathways(context)), Failed)


def paragraph(context: Context) -> str | None:
    """Describe how the pathways were tested, for a paper; or give None if they were not."""
    if not are_tested(context):
        return None
    sets = all_pathways(context).sets
    sentences = [
        f"The gene sets of {context.state.pathways.title} were tested in each cell population "
        f"that expressed at least {FEWEST_GENES} of their genes. {sets.in_words}",
        "The test was camera's competitive one (Wu and Smyth 2012), on the normal scores of the "
        "genes' own tests. Each set's correlation between genes was estimated from the model's "
        f"residuals and, given {FEWEST_TO_MODERATE} sets or more, moderated across the sets by "
        "robust empirical Bayes at half the prior's weight "
        f"(Phipson et al. 2016; pylimma {version('pylimma')}).",
    ]
    if study_settings.contrast(context).is_joint:
        sentences.append("Each term of the model was tested so, with Bonferroni's correction.")
    sentences.append(
        "P-values were adjusted by Benjamini and Hochberg's method over all populations and sets. "
        "A set counted as changed only if it also passed without the genes that another "
        "population's RNA accounted for, and its population passed Simes's test with Holm's "
        "correction."
    )
    return " ".join(sentences)
