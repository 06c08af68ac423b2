"""A card in words: its parameters, and a methods paragraph."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from sciviz_dash import __version__
from sciviz_dash.analysis.comparison import FEWEST_CELLS, Changes
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.model import MOST_PAIRS_FOR_EDGER
from sciviz_dash.basis.study_settings import drops_doublets
from sciviz_dash.basis.wording import about_batches, as_fitted, parameters
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.dataset.gates import gate_of, titles
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import View
from sciviz_dash.session.state import State

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "anndata")
_SLOW_LIBRARIES = ("umap-learn", "openTSNE", "phate")
_HARMONY = "Korsunsky et al. (2019), Nature Methods 16, 1289–1296, for Harmony"
_SCRUBLET = "Wolock, Lopez and Klein (2019), Cell Systems 8, 281–291, for Scrublet"


def methods_paragraph(results: Results, state: State, view: View) -> str:
    used = results.need(features(view.data))
    fitted = results.need(picture(view))
    labels = state.labels
    settings = filter(None, [parameters(as_fitted(view, fitted), every=True), f"seed {view.seed}"])
    supervision = f"using {_origin(labels)}" if labels and view.sees_labels else "without labels"
    sentences = [
        f"{len(used.rows):,} cells were embedded in {len(view.axes)} dimensions with "
        f"{view.title} ({', '.join(settings)}), {supervision}."
    ]
    sentences += [step.extension for step in (view, *view.links) if step.extends_paper]
    if view.entry.offers(Elbow):
        sentences.append(f"Markers: {', '.join(used.names[list(fitted.extra(Elbow).chosen)])}.")
    if view.axes != tuple(range(len(view.axes))):
        sentences.append(f"The axes shown are {', '.join(fitted.axis_names)}.")
    for link in view.links:
        joined = f" on the labels “{link.column}”" if link.column else ""
        chosen = parameters(link, every=True) or "defaults"
        sentences.append(f"{link.entry.name}{joined}: {chosen}.")
    if gate := gate_of(state.gates, state.subset, state.gate_id):
        title = titles(state.gates)[gate.id]
        sentences.append(f"Only the cells of the gate “{title}” were used.")
    elif state.subset:
        sentences.append("Only a selection of the file's cells was used.")
    if labels and labels.hidden:
        hidden = ", ".join(labels.classes[code] for code in labels.hidden)
        sentences.append(f"These {labels.noun.plural} were left out: {hidden}.")
    steps = "; ".join(step[0].lower() + step[1:] for step in used.steps)
    sentences.append(f"Preprocessing: {steps}." if steps else "The values were used as stored.")
    sentences += [f"{note}." for note in used.left_out]
    sentences += fitted.notes
    sentences += filter(None, [about_batches(results, state, view)])
    if example := state.source.sample:
        sentences.append(f"Data: {EXAMPLES[example].source}")
    sentences.append(f"Software: {_versions(view)}.")
    sentences += [f"Please cite: {s.entry.paper}." for s in (view, *view.links) if s.entry.paper]
    if used.corrections:
        sentences.append(f"Please cite: {_HARMONY}.")
    if drops_doublets(view.data.recipe):
        sentences.append(f"Please cite: {_SCRUBLET}.")
    return " ".join(sentences)


def comparison_paragraph(
    contrast: Contrast, changes: Changes | None, *, of_gates: bool = False
) -> str:
    shares = "The gates' proportions of their parents" if of_gates else "Cell proportions"
    statistic = "F-test" if contrast.is_joint else "t-test"
    sentences = [
        f"Conditions were compared with donors as the replicates: {contrast.in_words}.",
        f"The model was {contrast.formula}, and each effect is {contrast.direction}.",
        *contrast.notes,
        f"{shares} in each sample were compared by the propeller method (Phipson et al. "
        f"2022), with limma's robust moderated {statistic} on the logit scale "
        f"(pylimma {version('pylimma')}). A proportion counted as changed only if it still did "
        "once the cells of clearer changes were left out of the total.",
    ]
    enough = f"in samples with at least {FEWEST_CELLS} of its cells"
    if changes and changes.of_counts:
        sentences.append(
            f"Each population's counts were summed by sample, {enough}. Genes were filtered by "
            "filterByExpr, normalised by TMM, and tested by edgeR's robust quasi-likelihood "
            f"F-test (Chen et al. 2025; edgepython {version('edgepython')})."
        )
        if changes.by_trend:
            sentences.append(
                f"With over {MOST_PAIRS_FOR_EDGER} paired donors ({', '.join(changes.by_trend)}), "
                "the test was limma-trend (Law et al. 2014) on the differences within donors."
            )
        sentences.append(
            "A gene was set aside as likely contamination if another population had far more of "
            "it, and the amount of its markers accounted for the change. So was a gene whose "
            "change was under three standard errors of its cells' mean. In any population where "
            "over 1% of the genes were swamped by outlying cells, the other genes' variances were "
            "estimated without those, if that gave them a tenth more prior degrees of freedom."
        )
    elif changes:
        sentences.append(
            f"Each population's median of each marker, {enough}, was tested by limma's moderated "
            f"{statistic} (Smyth 2004)."
        )
    sentences.append(
        "P-values were adjusted by Benjamini and Hochberg's method: over the populations for "
        "proportions, and over all populations together for genes or markers. Those counted as "
        "changed only in populations that passed Simes's test, with Holm's correction over the "
        "populations."
    )
    tested = changes.tested.values() if changes else ()
    if any(own.counts is not None and own.second_opinion is not None for own in tested):
        sentences.append(
            "A population had to pass that by limma-trend on log counts per million too."
        )
    if contrast.between:
        sentences.append(
            "Proportions and markers also had to pass with a variance for each group of "
            f"{contrast.between} (Brunner, Dette and Munk 1997)."
        )
    return " ".join(sentences)


def _origin(labels: Labels) -> str:
    words = f"the labels “{labels.name}”"
    made = labels.clustering or labels.sub_clustering
    if made is None:
        return f"{words}, which were derived from the same features" if labels.derived else words
    words += ", in part from" if labels.sub_clustering else ", from"
    if made.algorithm == "leiden":
        how = f" ({labels.note.rstrip('.')})" if labels.note else ""
        return f"{words} Leiden clustering at resolution {made.resolution:g}{how}"
    return f"{words} k-means with {made.n_clusters} clusters"


def _versions(view: View) -> str:
    versions = [f"SciViz Dash {__version__}"]
    for library in (*_LIBRARIES, *_SLOW_LIBRARIES) if view.entry.slow else _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions.append(f"{library} {version(library)}")
    return ", ".join(versions)
