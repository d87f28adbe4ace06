"""The choice among several outputs, which all plots share."""

from simulator.model.shown_output import shown_output
from widgets.controls import Choice
from widgets.controls.theme import theme
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_WIDEST = 170  # pixels


class OutputChooser(Choice):
    """Picks the output that the plots show. It is hidden unless there are several.

    With `offers_all`, its own plot can show all of them together, and does so at first.
    """

    def __init__(self, session: Session, offers_all: bool = False) -> None:
        super().__init__("Which output to show", on_choice=self._choose, role="quiet")
        self._session = session
        self._offers_all = offers_all
        self.shows_all = offers_all  # `prepare` methods read it from another thread
        self.hide()

    def show_outputs(self, view_state: ViewState) -> None:
        names = view_state.model.target_names if view_state.model.architecture else ()
        if len(names) < 2 and self.isHidden():
            return
        self.setVisible(len(names) > 1)
        self.setMaximumWidth(theme.px(_WIDEST))
        together = [("all outputs", None)] if self._offers_all else []
        self.offer([*together, *((f"output: {name}", index) for index, name in enumerate(names))])
        chosen = shown_output(view_state.model, view_state.selection.output).index
        self.show_value(None if self.shows_all else chosen)

    def _choose(self, output: int | None) -> None:
        self.shows_all = output is None
        if output is not None:
            self._session.choose_output(output)
