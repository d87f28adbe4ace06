"""The three settings of a learning rate's schedule, which a network and a competitive layer each have."""

from typing import Any, Literal

from simulator.base.schema import setting

Schedule = Literal["constant", "step", "exponential", "inverse", "linear", "cosine"]


def schedule_setting() -> Any:
    return setting(
        "constant",
        "Schedule",
        "How the learning rate falls, after each whole epoch. Step, exponential and inverse reach the "
        "schedule's factor after its epochs, and go on falling. Linear and cosine reach 0.",
        live=True,
    )


def schedule_epochs_setting() -> Any:
    return setting(
        "auto",
        "Over epochs",
        "The schedule's length. Auto: all the epochs for linear and cosine, and otherwise a fifth of them.",
        live=True,
    )


def schedule_factor_setting() -> Any:
    return setting(
        0.5, "Rate factor", "What the rate is multiplied by, over the schedule's epochs.", live=True
    )
