"""Which classes respond between two conditions."""

from sciviz_dash.analysis.response import judging
from sciviz_dash.analysis.response.values import Values
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input


# Not in the lane of Compare's other tests, which would have to wait for it.
@query("sweeps", after=features)
def responses(solver: Solving, data: Input, question: studies.Question) -> judging.Responses:
    """Look for a response between the question's two conditions, which it must name."""
    assert question.conditions
    pair = solver.need(studies.pair_alone(data, question.conditions, question.plan))
    adata = solver.need(dataset(data.source)).adata
    values = Values.of(adata, data.recipe, solver.need(features(data)))
    return judging.responses(pair, studies.populations(solver, data, question), values, solver.run)
