"""The `[notation]` section: how numbers are written. It changes no result, so it is not on the timeline."""

from typing import Literal

from simulator.base.schema import Section, setting


class Notation(Section):
    """Two conventions that books differ on. Every panel and export follows them."""

    delta: Literal["gradient", "negative_gradient"] = setting(
        "gradient",
        "Error δ",
        "The sign of δ: ∂ℓ/∂z, which is ŷ − t at an output, or −∂ℓ/∂z, which is t − ŷ.",
        live=True,
    )
    weights: Literal["inputs_by_units", "units_by_inputs"] = setting(
        "inputs_by_units",
        "Weight matrix",
        "How a weight matrix is shown: with a row for each input, as in x W, or for each unit, as in W x. "
        "network.start always has a row for each input.",
        live=True,
    )

    @property
    def sign(self) -> int:
        """What ∂ℓ/∂z is multiplied by, to give δ."""
        return 1 if self.delta == "gradient" else -1

    @property
    def transposed(self) -> bool:
        """Whether matrices are shown as the transposes of the engine's."""
        return self.weights == "units_by_inputs"
