"""How a table's cells were read, kept with a run so that a table to predict for is read the same way."""

from typing import Literal

from simulator.base.schema import Section

DecimalMark = Literal[".", ","]
Percent = Literal["fraction", "points"]  # 44% as 0.44, or as 44


class Conventions(Section):
    """The ways of reading a table that were chosen or detected. Saved runs store these fields by name."""

    columns: tuple[str, ...] = ()  # all of them, in order, to name those of a table with no header
    encoding: str | None = None
    decimal: DecimalMark | None = None  # None if no text showed it
    day_first: bool | None = None  # whether 03/04/2020 is in April; None if no date showed it
    dates: tuple[str, ...] = ()  # the columns that held dates or times
    percent: Percent = "fraction"
    percentages: tuple[str, ...] = ()  # the columns that had percent signs
