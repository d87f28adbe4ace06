"""Where the window shows each measure that a lesson can claim, and how to read it off the painted text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

TOP_BAR = "top bar"
TIPS = "the tips"  # of the panels that a passage tells its reader to point at
_NUMBER = r"(?<![\w.,])([−+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e−?\d+)?%?)"


@dataclass(frozen=True)
class Readout:
    """Words that a panel prints, with # for each number. `value` makes the measure from those numbers."""

    panel: str
    pattern: str
    value: Callable[..., float] = lambda number: number

    def read(self, screen):
        """Each time that the words are on screen: the words, and the range of values that round to them."""
        for match in re.finditer(self.pattern.replace("#", _NUMBER), screen.get(self.panel, "")):
            ends = [self.value(*numbers) for numbers in product(*map(_unrounded, match.groups()))]
            yield match[0], (min(ends), max(ends))


def _unrounded(printed):
    """The least and the greatest value that are printed so. A whole number may have just two figures."""
    digits, _, exponent = printed.replace("−", "-").replace(",", "").rstrip("%").partition("e")
    whole, point, decimals = digits.lstrip("+-").partition(".")
    last_place = -len(decimals) if point else max(0, len(whole) - max(2, len(whole.rstrip("0"))))
    scale = 10.0 ** int(exponent or 0) / (100 if printed.endswith("%") else 1)
    return tuple((float(digits) + side * 10.0**last_place) * scale for side in (-0.5001, 0.5001))


def _scores(part, title):
    """The readouts of the training or the held-out rows' metrics."""
    key = title.lower().replace("-", " ")  # as the curves' legends have it
    return {
        f"{part}_loss": (Readout(TOP_BAR, f"{title} loss #"), Readout("loss", f"{key} #")),
        f"{part}_accuracy": (
            Readout(TOP_BAR, f"{title} (?:accuracy|rows right) #"),
            Readout("loss", rf"{key} \S+ · #"),
            Readout("score", f"{key} #"),
            Readout("confusion", f"{key} # of # right", lambda right, rows: right / rows),
        ),
        f"{part}_r2": (Readout(TOP_BAR, f"{title} R² #"), Readout("loss", rf"{key} \S+ · R² #")),
        f"{part}_rmse": (
            Readout(TOP_BAR, f"{title} RMS error #"),
            Readout("predictions", f"{key}: RMS error #"),
        ),
    }


_DECIMAL = r"(?=[−+]?\d+\.\d\d)#"  # a value in a cell or on an edge, and not a tick
PRINTED = {
    **_scores("train", "Training"),
    **_scores("held_out", "Held-out"),
    "lowest_held_out_loss": (Readout("loss", "lowest # at"),),
    "best_epoch": (Readout("loss", r"lowest \S+ at epoch #"),),
    "quantization_error": (Readout(TOP_BAR, "quantization error #"), Readout("quantization", "training #")),
    "values": (
        Readout("network", rf"(?<!= )(?=[−+]){_DECIMAL}"),
        Readout("network", "[wb] = #"),
        Readout("conditioning", rf"\b[A-Z] {_DECIMAL}"),
        Readout(TIPS, _DECIMAL),
    ),
    "hidden_activations": (Readout("network", _DECIMAL), Readout(TIPS, _DECIMAL)),
    "outputs": (Readout("network", "ŷ = #"),),
    "errors": (
        Readout("network", "δ = #"),
        Readout("network", "ŷ = # and the target is t = #", lambda output, target: output - target),
    ),
    "gradient": (
        Readout("surface", r"−gradient ≈ \(#", lambda downhill: -downhill),
        Readout("chain_rule", "= # row's gradient"),
        Readout("network", "x₁ = # .*?δ = #", lambda x, error: x * error),  # of the first weight
    ),
    "critical_rate": (Readout("surface", r"curvature = 2 / \S+ = #"),),
    "error_ratio": (
        Readout("gradient_flow", "δ is # times smaller"),
        Readout("gradient_flow", "δ is # times larger", lambda times: 1 / times),
    ),
    "error_shrinkage": (
        Readout("network", r"δ log scale # (?:[\d.]+ )+#", lambda first, last: last / first),
    ),
    "check_error": (Readout("gradient_check", "[✓✗] #"),),
    "td_errors": (Readout(TIPS, r"error[^.]*?(?:was|is|=) #"),),
    "fits": (Readout("cross_validation", "Run # fits"),),
    "validation_losses": (Readout("cross_validation", "# ±"),),
    "validation_deviations": (Readout("cross_validation", "± #"),),
    "baseline_scores": (Readout("baselines", "#(?<=%) [A-Za-z]"),),
    "wins": (Readout("wins", "# wins"), Readout(TIPS, "# wins")),
    "unit_lengths": (Readout("centroids", r"\|w\| = #"),),
    "component_angle": (Readout("centroids", "#° from it"),),
}

# The panels that draw a measure. One of them is enough for an outcome in words, but not for a quoted number.
_DRAWN_BY = {
    "network": "values gradient step_length distinct_units hidden_activations last_hidden mirrored_attention",
    "boundary": "outputs train_accuracy lowest_held_out_rmse",
    "loss": "lowest_train_loss lowest_held_out_loss",
    "surface": "values turn gradient",
    "predictions": "lowest_held_out_rmse",
    "confusion": "most_confused",
    "centroids": "centre_gaps neighbour_gap most_wins",
    "map": "class_apart_on_map",
    "wins": "wins",
    "timed_trials": "values td_errors value_steps",
    "gradient_check": "best_epsilon mistakes_caught",
    "cross_validation": "worst_candidate chosen_candidate",
    "typing": "food_preference food_chances",
}
# These say how the experiment is set up. Training cannot change them, so no panel has to show them.
GIVEN = {"parameters", "inputs", "train_rows", "held_out_rows", "x", "t", "output_sums"}


def panels_that_draw(measure):
    return [panel for panel, measures in _DRAWN_BY.items() if measure in measures.split()]
