"""A competitive layer's rule as NumPy, for one `row` of inputs at a time."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.export.numpy_code.listing import CodeVariable, Listing
from simulator.model.defaults import map_columns
from simulator.model.model import Model
from simulator.settings.competitive_section import CompetitiveSettings


def write_rule(code: Listing, model: Model, layer: CompetitiveSettings, rate: str) -> None:
    """Write the loop's body. `rate` names the epoch's learning rate. Values are those of the followed row."""

    def oriented(units: Floats) -> Floats:
        return units if code.notation.transposed else units.T

    code.weights["W"] = lambda values: oriented(model.units(values))
    code.variables["W"] = CodeVariable(
        "the competitive units' weights",
        lambda trace, slot: oriented(trace.contest(slot).before),
        lambda trace, slot: oriented(trace.contest(slot).after),
    )
    code.define("row", "one example's inputs", lambda trace, slot: trace.contest(slot).x)
    if layer.half_life != "never":
        rate = f"{rate} / (1 + seen / {layer.half_life})"
    code.phase = "distances"
    code.groups = ()
    if model.competes:
        _write_competition(code, layer, rate)
    else:
        _write_association(code, layer, rate)
    if layer.half_life != "never" or (model.competes and layer.map != "none"):
        code.counts["seen"] = lambda state: state.presented
        code.define("seen", "the examples before this one", lambda trace, slot: trace.before.presented + slot)
        code.add("seen += 1")


def _write_competition(code: Listing, layer: CompetitiveSettings, rate: str) -> None:
    """The nearest unit, and any neighbours, move towards the row."""
    offsets = code.either("(row[:, None] - W)", "(row - W)")
    code.define("distances", "each unit's squared distance", lambda trace, slot: trace.contest(slot).measures)
    code.add(f"distances = np.sum({offsets} ** 2, axis={code.either('0', '1')})")
    code.phase = "winner"
    code.define(
        "winner", "the unit that wins, counted from 0", lambda trace, slot: trace.contest(slot).winner or 0
    )
    if layer.frequency_sensitive:
        code.counts["wins"] = lambda state: state.wins
        code.define(
            "wins", "each unit's wins before this example", lambda trace, slot: trace.contest(slot).wins
        )
        code.add("winner = np.argmin(distances * (wins + 1))")
        code.add("wins[winner] += 1")
    else:
        code.add("winner = np.argmin(distances)")
    code.phase = "move"
    if layer.map == "none" and not layer.leak:
        own = code.either("W[:, winner]", "W[winner]")
        code.add(f"{own} += {rate} * (row - {own})")
        return
    if layer.map == "none":
        share = f"np.where(np.arange({layer.units}) == winner, 1, {layer.leak!r})"
    else:
        places = np.array([divmod(unit, map_columns(layer)) for unit in range(int(layer.units))], np.float64)
        code.define_constant("place", "each unit's row and column on the map", places)
        radius = f"{layer.radius!r} / (1 + seen / {layer.radius_half_life})"
        share = f"np.exp(-np.sum((place - place[winner]) ** 2, axis=1) / (2 * ({radius}) ** 2))"
        if layer.leak:
            share = f"np.maximum({layer.leak!r}, {share})"
    code.define("rates", "the rate at which each unit moves", lambda trace, slot: trace.contest(slot).rates)
    code.add(f"rates = {rate} * {share}")
    code.add(f"W += {code.either('rates', 'rates[:, None]')} * {offsets}")


def _write_association(code: Listing, layer: CompetitiveSettings, rate: str) -> None:
    """Hebb's rule, or Oja's."""
    code.define("response", "each unit's weighted sum", lambda trace, slot: trace.contest(slot).measures)
    code.add(f"response = {code.either('row @ W', 'W @ row')}")
    code.phase = "move"
    response, row = code.either("response", "response[:, None]"), code.either("row[:, None]", "row")
    code.add(f"W += {rate} * {response} * {f'({row} - {response} * W)' if layer.rule == 'oja' else row}")
