"""What Compare says of its results, where a reader could take it the wrong way."""

import pytest

from sciviz_dash.charts.study import result_text
from sciviz_dash.session.commands import navigation, study
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.web import tasks
from tests import data


@pytest.mark.parametrize(
    ("p", "caution", "words"),
    [
        (0.068, "may be chance", "Not significant: adjusted p 0.068"),
        (0.02, "few cells", "Not counted (few cells), despite adjusted p 0.020"),
        (0.02, "", "Down, adjusted p 0.020"),
    ],
)
def test_a_result_leads_with_its_verdict(p, caution, words):
    assert result_text(p, caution, "Down") == words


def test_shares_name_their_conditions_and_stars_are_spoken_of_only_if_drawn(user, tmp_path):
    user.upload(data.saved(data.phospho_panel(n_cells=160), tmp_path / "doses.h5ad"))
    user.do(navigation.go_to("compare"), study.compare_between("drug", None)).settle()
    text = " ".join(user.text(at) for at in tasks.tile_regions())
    assert "highest and lowest" in text and '"in 10"' in text

    def drawn(exhibit, **options):
        return subject_for(user.context, ask_for(exhibit, **options)).draw(user.context, (400, 400))

    assert drawn("shares").chart.x.title == "Left to right in each: 0 to 10"
    heatmaps = [drawn("changes", class_name=name) for name in user.state.labels.classes]
    starred = [any("*" in row for row in own.chart.y.named) for own in heatmaps]
    assert ["Stars" in own.caption for own in heatmaps] == starred and len(set(starred)) == 2
