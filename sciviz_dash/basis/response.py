"""The responses of the comparison that the work asks for, and their verdicts in words."""

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.analysis.replicates import FEWEST_DONORS
from sciviz_dash.analysis.response.axis import MOST_CELLS_FITTED
from sciviz_dash.analysis.response.judging import Response, Responses
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.wording import sentences
from sciviz_dash.io.errors import listed
from sciviz_dash.queries import response, studies

# Above this share, to say "at least" would suggest that some cells are known not to respond.
_NEARLY_ALL = 0.9


def pair(scene: Scene) -> Contrast:
    """Give the two conditions that are compared. Of a test of more, these are its ends."""
    conditions = study_settings.contrast(scene).conditions
    plan = study_settings.question(scene).plan
    return scene.need(studies.pair_alone(scene.data, conditions, plan))


def all_responses(scene: Scene) -> Responses:
    asked = study_settings.question(scene)
    asked = asked.but(
        conditions=pair(scene).conditions, plan=Plan(covariates=asked.plan.covariates)
    )
    return scene.need(response.responses(scene.data, asked))


def summary(scene: Scene) -> str:
    """Say how many classes respond, to what, and what the donors are too few to tell."""
    found = all_responses(scene)
    compared = pair(scene)
    n_supported = sum(own.supported for own in found.tested.values())
    tested = scene.basis.compared_noun.counted(len(found.tested))
    words = [f"A clear response in {n_supported} of {tested} ({compared.title})"]
    if between := study_settings.contrast(scene).between:
        words.append(f"The groups of {between} are taken together")
    if compared.replicates["condition"].value_counts().min() == FEWEST_DONORS:
        words.append(
            "With three donors a condition, weak responses are missed and chance is hard to rule "
            "out"
        )
    if found.skipped:
        words.append(f"Too few cells or donors to tell: {listed(found.skipped, 3)}")
    return sentences(*words)


def verdict(own: Response, noun: str) -> str:
    """Say whether a class responds, in how many donors, and in what share of its cells."""
    apart = own.separation
    donors = f"{apart.n_agreeing} of {apart.n_donors} donors"
    if own.supported:
        share = f"At least {apart.responding:.0%} of"
        share = "Nearly all" if apart.responding > _NEARLY_ALL else share
        return (
            f"Responds: a signature learnt from other donors fits {donors}. {share} its cells shift"
        )
    if own.p_adjusted < SIGNIFICANT:
        return f"No clear response: some {noun}s change, but the signature fits only {donors}"
    if apart.p_value < SIGNIFICANT:
        return f"No clear response: the signature fits {donors}, but that could be chance"
    return "No clear response: what is learnt from some donors does not hold in the others"


def approximations(own: Response) -> list[str]:
    """Say what was left out of a class's axis."""
    notes = []
    if own.cells["sample"].value_counts().max() > MOST_CELLS_FITTED:
        notes.append(f"Learnt from up to {MOST_CELLS_FITTED} cells a sample; all cells are scored")
    if own.least_kept < 1:
        notes.append(
            f"To even out sequencing depth, counts were downsampled to {own.least_kept:.0%} or more"
        )
    if own.ambient:
        notes.append(f"Left out as likely ambient RNA: {listed(own.ambient, 4)}")
    return notes
