import numpy as np
import pytest

from sciviz_dash.dataset.labels import from_codes
from sciviz_dash.steps.recipe import Recipe


@pytest.mark.parametrize(
    ("name", "classes", "plural"),
    [
        ("Clusters", ["Cluster 1", "NK"], "clusters"),
        ("Clusters (edited)", ["B cell", "NK"], "cell types"),
        ("RNA_snn_res.0.8", ["0", "1"], "clusters"),
        ("cell.type", ["B", "T"], "cell types"),
        ("genotype", ["WT", "KO"], "conditions"),
        ("patient_id", ["P1", "P2"], "donors"),
        ("orig.ident", ["a", "b"], "samples"),
        ("batch", ["A", "B"], "batches"),
        ("label", ["1", "2"], "groups"),
        ("label", ["Monocyte", "NK"], "cell types"),
    ],
)
def test_classes_are_called_what_their_labels_say_they_are(name, classes, plural):
    noun = from_codes(name, classes, np.arange(2)).noun
    assert noun.counted(2) == f"2 {plural}"
    assert noun.capitalize().plural == plural.capitalize()


def test_features_are_called_by_their_kind():
    nouns = [Recipe(kind=kind).noun for kind in ("counts", "flow", "plain")]
    assert nouns == ["gene", "marker", "feature"]
