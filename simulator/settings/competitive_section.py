"""The `[competitive]` section of an experiment."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from simulator.base.schema import (
    Auto,
    Count,
    Matrix,
    Number,
    Section,
    Share,
    Size,
    setting,
)
from simulator.settings.schedule import (
    Schedule,
    schedule_epochs_setting,
    schedule_factor_setting,
    schedule_setting,
)

Rule = Literal["winner", "hebb", "oja"]
MOST_UNITS = 1024


class CompetitiveSettings(Section):
    """The `[competitive]` section: a layer that learns without targets."""

    rule: Rule = setting(
        "winner",
        "Rule",
        "Winner: the nearest unit moves by η(x − w). Hebb: Δw = η·y·x with y = w·x. Oja: Δw = η·y·(x − y·w).",
    )
    units: Auto | Annotated[Count, Field(le=MOST_UNITS)] = setting(
        "auto",
        "Units",
        "How many units compete. Auto: 4, or 16 on a map, or a grid's rows × columns, or 1 for Hebb and Oja.",
    )
    learning_rate: Auto | Size = setting(
        "auto",
        "Learning rate",
        "η for each row. Auto: 0.05 for winner and 0.01 for Hebb and Oja; beside a network, slow enough to "
        "watch.",
        live=True,
    )
    schedule: Schedule = schedule_setting()
    schedule_epochs: Auto | Annotated[Count, Field(le=10**12)] = schedule_epochs_setting()
    schedule_factor: Annotated[Number, Field(gt=0, le=1)] = schedule_factor_setting()
    half_life: Literal["never"] | Count = setting(
        "never",
        "Rate halves after",
        "Rows after which the rate has halved: η / (1 + rows / this).",
        live=True,
    )
    start: Literal["random", "data"] | Matrix = setting(
        "random",
        "Start",
        "Where units begin: normal with deviation 0.5 (for pictures, about their mean), "
        "on training rows, or as given.",
    )
    frequency_sensitive: StrictBool = setting(
        False, "Frequency-sensitive", "Multiply each unit's squared distance by its wins so far.", live=True
    )
    leak: Share = setting(0.0, "Leak", "The losers move too, at this share of the winner's rate.", live=True)
    map: Literal["none", "chain", "grid"] = setting(
        "none", "Map", "A self-organizing map: the winner's neighbours on a chain or grid move with it."
    )
    rows: Auto | Annotated[Count, Field(le=MOST_UNITS)] = setting(
        "auto", "Grid rows", "The grid's height. Auto: as near to square as the units make a whole rectangle."
    )
    columns: Auto | Annotated[Count, Field(le=MOST_UNITS)] = setting(
        "auto", "Grid columns", "The grid's width. Auto: as many as the units and the rows need."
    )
    radius: Auto | Size = setting(
        "auto",
        "Radius",
        "The neighbourhood's deviation at the start, in units along the map. Auto: half the map's length.",
        live=True,
    )
    radius_half_life: Count = setting(
        500, "Radius halves after", "Rows after which the radius has halved, as the rate does.", live=True
    )
