"""A panel of the figure, as it is saved."""

from pydantic import Field

from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts.sheet import Sixths
from sciviz_dash.exhibits.catalogue import AnySubject
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries.data import dataset
from sciviz_dash.records import Record


class Subfigure(Record):
    """An exhibit's `subject`, and the `basis` that it was added on.

    `height` is the plot's, in millimetres. What is not set follows from the chart.
    """

    id: int = 0
    subject: AnySubject
    basis: Basis
    title: str = Field(default="", max_length=200)
    width: Sixths | None = None
    height: int | None = Field(default=None, ge=15, le=240)

    def staged(self, current: Scene) -> tuple[Scene, Subject]:
        """Give what to draw: its own basis and subject, on the work's data and design as of now."""
        now = current.basis
        columns = current.need(dataset(now.source)).adata.obs.columns
        basis = self.basis.but(source=now.source, own_labels=now.own_labels)
        scene = Scene(basis.keeping_columns(columns), current.results)
        return scene, self.subject.keeping_columns(columns)
