"""Many types and many samples: the order of their names, and charts that can still be read."""

import numpy as np
import pytest

import sciviz_dash as sv
from sciviz_dash.charts import scores
from sciviz_dash.charts.spec import Line
from sciviz_dash.dataset import labels
from sciviz_dash.ordering import unless_arranged
from sciviz_dash.session.commands import figure, navigation
from sciviz_dash.session.subjects import ask_for, subject_for
from tests import data

IN_ORDER = [f"Type {number}" for number in range(1, 13)]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["Type 1", "Type 10", "Type 2"], ["Type 1", "Type 2", "Type 10"]),
        (["b 10", "b 9", "T 1"], ["b 9", "b 10", "T 1"]),
        (["0.25", "0.5", "10", "2"], ["0.25", "0.5", "2", "10"]),
        (["Type 10", "Type 2", "Type 1"], ["Type 10", "Type 2", "Type 1"]),
        ([3, 1, 2], [3, 1, 2]),
    ],
)
def test_only_an_alphabetical_order_gives_way(levels, expected):
    assert unless_arranged(levels) == expected


def test_classes_are_counted_and_keep_the_colours_of_their_file(tmp_path):
    adata = data.many_types(12, 4, 240)
    stored = list(adata.obs["cell_type"].cat.categories)
    adata.uns["cell_type_colors"] = [f"#0000{at:02x}" for at in range(12)]
    path = data.saved(adata, tmp_path / "types.h5ad")
    now = labels.from_column(sv.read(path), "cell_type")
    before = labels.from_column(sv.read(path, conventions="0.2"), "cell_type")
    assert list(now.classes) == IN_ORDER
    assert list(before.classes) == stored != IN_ORDER
    assert list(now.as_categorical()) == list(adata.obs["cell_type"])
    assert set(zip(now.classes, now.colours, strict=True)) == set(
        zip(stored, adata.uns["cell_type_colors"], strict=True)
    )


def test_pages_cover_every_class_and_each_sample_has_its_quality(user, tmp_path):
    user.give(navigation.go_to("figure"))
    adata = data.many_types(70, 50, 1400)
    user.upload(data.saved(adata, tmp_path / "types.h5ad"))

    def drawn(exhibit, **options):
        return subject_for(user.context, ask_for(exhibit, **options)).draw(user.context, (400, 400))

    pages = [drawn("class_markers", page=page).chart for page in (1, 2, 3)]
    assert [name for page in pages for name in page.y.named] == [f"Type {n + 1}" for n in range(70)]
    assert [name for page in pages for name in page.x.named] == [f"GENE{n + 1}" for n in range(70)]
    assert len(drawn("class_markers", page=None).chart.y.named) == 70
    user.give(navigation.turn_page("class_markers", 2))
    user.do(figure.add_to_figure((ask_for("class_markers"),)))
    assert user.state.subfigures[0].subject.page == 2
    assert "(25 to 47 of 70)" in drawn("class_markers").title

    marks = [mark for mark in drawn("quality").chart.marks if isinstance(mark, Line) and mark.dots]
    medians = {
        words.split(":")[0]: 10**height
        for mark in marks
        for words, height in zip(mark.hovers, mark.positions[:, 1], strict=True)
    }
    totals = adata.obs.assign(total=np.ravel(adata.X.sum(axis=1)))
    expected = totals.groupby("sample", observed=True)["total"].median().to_dict()
    assert medians == pytest.approx(expected, rel=0.01)


def test_a_large_table_of_mistakes_keeps_the_classes_that_are_confused():
    counts = 20 * np.eye(60, dtype=int)
    counts[41, 57] = 20
    chart = scores.confusion_matrix(counts, [str(code) for code in range(60)])
    names = list(chart.y.named)
    assert len(names) == scores.MOST_CONFUSED
    assert chart.marks[0].shades[names.index("41"), names.index("57")] == 0.5
