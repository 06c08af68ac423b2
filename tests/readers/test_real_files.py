import json

import anndata
import numpy as np
import pytest

from sciviz_dash.io import read
from sciviz_dash.io.annotations import guess_label

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["h5ad", "tenx_h5", "tenx_mtx", "loom", "fcs", "table"])
def test_each_file_gives_its_recorded_answer(shared, kind, tmp_path):
    answers = json.loads((shared / "formats/answers.json").read_text())
    names = [name for name in answers if name.startswith(f"{kind}/")]
    assert names
    for name in names:
        answer = answers[name]
        # In reverse, to end on the genome that the rest of the answer describes.
        for genome, expected in reversed(answer.get("per_genome", {None: answer}).items()):
            adata = read(shared / "formats" / name, genome=genome)
            assert adata.shape == (expected["cells"], expected["features"]), name
            assert adata.X.astype(float).sum() == pytest.approx(expected["sum"], rel=1e-9), name
        features = adata.var["channel"] if kind == "fcs" else adata.var_names
        assert next(iter(features)) == answer["first_feature"], name
        assert adata.uns["sciviz"]["options"].get("features_in") == answer.get("features_in")
        if "feature_types" in answer:
            assert dict(adata.var["feature_types"].value_counts()) == answer["feature_types"]
        adata.write_h5ad(tmp_path / "export.h5ad")
        assert anndata.read_h5ad(tmp_path / "export.h5ad").uns["sciviz"]["format"]


def test_labelled_sets_open_with_their_label(shared):
    assert {guess_label(read(path).obs) for path in (shared / "data").iterdir()} == {"label"}


def test_linear_values_agree_with_flowio(shared):
    import flowio

    from sciviz_dash.io.cytometry import linear_values

    path = shared / "formats/fcs/FACSCalibur_Sample_Well_A02.fcs"
    np.testing.assert_allclose(linear_values(read(path)), flowio.FlowData(path).as_array(), 1e-5)
