"""The parts of a work as one object, with its messages, its questions and undo."""

from sciviz_dash.api import arguments
from sciviz_dash.api.cards import Cards
from sciviz_dash.api.classes import Classes
from sciviz_dash.api.comparing import Comparing
from sciviz_dash.api.figure import Figure
from sciviz_dash.api.gates import Gates
from sciviz_dash.api.marker_panel import MarkerPanels
from sciviz_dash.api.naming import Naming
from sciviz_dash.api.pathways import WithPathways
from sciviz_dash.api.samples import Samples
from sciviz_dash.errors import UserError
from sciviz_dash.session import questions
from sciviz_dash.session.commands import works


class Analysis(Samples, Classes, Naming, MarkerPanels, Gates, Cards, Comparing, WithPathways):
    """All that changes a work or asks something of it. `Work` adds the ways to take it away."""

    @property
    def name(self) -> str:
        """The study's name, which titles its report. Assign to it to rename the study."""
        return self._driver.state.title

    @name.setter
    def name(self, name: str) -> None:
        if not isinstance(name, str):
            raise UserError("Give the study's name as text.")
        self._driver.do(works.name_study(name))

    @property
    def figure(self) -> Figure:
        """The figure for a paper, to which `work.figure.add` adds panels."""
        return Figure(self._driver)

    @property
    def messages(self) -> list[str]:
        """All that the page would have told you so far, in order."""
        return list(self._driver.messages)

    @property
    def notes(self) -> list[str]:
        """What was guessed or left out, as the work is now, and any caution about its cells."""
        context = self._driver.context
        notes = questions.notes(context)
        if share := questions.poor_share(context):
            notes.append(
                f"{share:.0%} of cells look poor. The suggested limits would leave them out."
            )
        return notes

    @property
    def questions(self) -> dict[str, list[str]]:
        """What the files could not settle: each question, with the answers that `answer` takes."""
        asked = self._driver.questions()
        return {notice.text: [words for words, _ in notice.answers] for notice in asked}

    def answer(self, words: str) -> None:
        """Settle one of the `questions`.

        Parameters
        ----------
        words
            One of its answers.
        """
        asked = self._driver.questions()
        answers = {own: (notice, command) for notice in asked for own, command in notice.answers}
        notice, command = answers[arguments.one_of(words, answers, "open answer")]
        self._driver.do(command)
        self._driver.asked = [other for other in self._driver.asked if other != notice]

    def undo(self) -> None:
        """Take back the last change, whether it was made here or on the page."""
        if not self._driver.workspace.history.past:
            raise UserError("There is nothing to undo.")
        self._driver.travel(works.undo())

    def redo(self) -> None:
        """Make the change that was last undone."""
        if not self._driver.workspace.history.future:
            raise UserError("There is nothing to redo.")
        self._driver.travel(works.redo())
