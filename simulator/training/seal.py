"""The seal that hides held-out rows while a model is being chosen, and the count of looks once it is broken.

A seal belongs to its rows, and not to a run or a step of undo: leaving those rows and coming back, by any
route, finds it as it was.
"""

import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from simulator.model.model import Model
from simulator.settings.data_section import kind_of
from simulator.settings.experiment import Experiment
from simulator.training.history import History

SEALED_NOTE = "The held-out rows are sealed, and left out."  # for whatever is exported


@dataclass(frozen=True, slots=True)
class _SealRecord:
    """What is known of one set of rows."""

    sealed: bool = False
    looks: int = 0
    last_shown: Experiment | None = None

    def joined(self, other: Self) -> Self:
        """The stricter of two records."""
        return replace(self, sealed=self.sealed or other.sealed, looks=max(self.looks, other.looks))


class Seal:
    """The seal on the rows that a run has now. It also remembers those on rows that the run had before."""

    def __init__(
        self, model: Model, *, sealed: bool = False, looks: int = 0, beside: Sequence[Model] = ()
    ) -> None:
        self._cover((model, *beside))
        self._now = _SealRecord(sealed, looks, model.experiment)
        # The records of other rows. It is replaced and never changed, so that copies can share it.
        self._elsewhere: dict[Hashable, _SealRecord] = {}
        self._hidden: tuple[Model, Model] | None = None  # a model, and the same without its held-out rows

    @property
    def sealed(self) -> bool:
        """Whether every held-out row and score is hidden."""
        return self._now.sealed

    @property
    def looks(self) -> int:
        """How many models' held-out scores have shown since the seal was first broken."""
        return self._now.looks

    def visible_model(self, model: Model) -> Model:
        """The model as it may be shown. It is the same object each time, so that what panels cache holds."""
        if not self.sealed:
            return model
        if self._hidden is None or self._hidden[0] is not model:
            self._hidden = model, model.without_held_out()
        return self._hidden[1]

    def visible_history(self, history: History) -> History:
        return history.without_held_out() if self.sealed else history

    def close(self) -> None:
        """Hide the held-out rows and their scores."""
        self._now = replace(self._now, sealed=True)

    def reveal(self) -> None:
        """Show the held-out scores again, and count the look."""
        if self.sealed:
            self._now = replace(self._now, sealed=False, looks=self.looks + 1)

    def count_look(self) -> None:
        """Once the seal has been broken, each other model whose held-out score shows is another look."""
        if self.looks and not self.sealed:
            self._now = replace(self._now, looks=self.looks + 1)

    def follow(self, model: Model, *, counts: bool = True, beside: Sequence[Model] = ()) -> None:
        """Go on to a changed model. More noise or another seed leaves a source's rows under its seal.

        `beside` are the models of any other data on its timeline, all of which is under one seal.
        """
        same_source = any(each.experiment.data.source in self._sources for each in (model, *beside))
        self._go_to(model, beside, self._now if same_source else _SealRecord(), counts)

    def follow_opened(self, model: Model, its_seal: "Seal", beside: Sequence[Model] = ()) -> None:
        """Go on to a run from elsewhere, which may bring a seal of its own."""
        self._go_to(model, beside, its_seal._now, counts=True)

    def _cover(self, models: Sequence[Model]) -> None:
        self._rows = tuple(map(_rows_of, models))
        self._sources = {each.experiment.data.source for each in models}

    def _go_to(self, model: Model, beside: Sequence[Model], brought: _SealRecord, counts: bool) -> None:
        """Move to a model's rows. What is known of them is joined with what the run brought along."""
        self._elsewhere = self._elsewhere | dict.fromkeys(self._rows, self._now)
        self._cover((model, *beside))
        known = [self._elsewhere.get(rows, brought) for rows in self._rows]
        self._now = reduce(_SealRecord.joined, [*known, brought])
        if counts and self._now.last_shown != model.experiment:
            self.count_look()
        self._now = replace(self._now, last_shown=model.experiment)


def _rows_of(model: Model) -> Hashable:
    """Equal for models whose rows are the same, or so alike that a look at one is a look at the other."""
    data = model.settings.data
    if kind_of(data) == "generated":
        return data.source, data.seed
    if data.source in ("points", "text"):  # these have no name to go by
        return zlib.crc32(np.ascontiguousarray(model.dataset.x).data)
    return data.source
